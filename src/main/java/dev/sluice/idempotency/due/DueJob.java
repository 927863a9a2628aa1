package dev.sluice.idempotency.due;

import dev.sluice.idempotency.record.IdempotencyRecord;
import io.vertx.core.Future;

/** The work on the records that fall due. */
public interface DueJob {
    /** Whether the records on this part of the due list are this job's. */
    boolean serves(String list);

    /** How many more records of one list may be worked on, if {@code running} are already; 0 for none at present. */
    int room(int running);

    /** Gives a record that it takes its next due time, or ends it. The worker holds the record until this completes. */
    Future<Void> run(IdempotencyRecord taken);
}
