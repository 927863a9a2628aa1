package dev.sluice.idempotency.durable;

import dev.sluice.core.Loop;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.postgres.RecordsDatabase;
import io.vertx.sqlclient.Tuple;
import jakarta.ws.rs.DELETE;

/** Deletes expired rows in small batches. Reads pass over them already, so it may fall behind. Replicas share the work. */
final class ExpirySweeper {
    private static final int BATCH = 500;
    private static final long IDLE_MILLIS = 5000;
    private static final long BATCH_GAP_MILLIS = 50;

    /** A row that Redis has missed stays for as long as an older copy of it can last there. */
    private static final String DELETE = """
            DELETE FROM sluice_records WHERE ctid = ANY (ARRAY(
              SELECT ctid FROM sluice_records r WHERE expires_at <= $1 AND (expires_at <= $2 OR NOT EXISTS (
                SELECT FROM sluice_copies c WHERE c.upstream = r.upstream AND r.changed_at >= c.export_from))
              ORDER BY expires_at LIMIT $3 FOR UPDATE SKIP LOCKED))""";

    private final Loop loop;
    private final RecordsDatabase database;

    ExpirySweeper(Loop loop, RecordsDatabase database) {
        this.loop = loop;
        this.database = database;
    }

    void sweep() {
        database.upkeep(DELETE, Tuple.of(database.now(), database.now() - IdempotencyRecord.UNKNOWN_MILLIS, (long)
                        BATCH))
                .onComplete(deleted -> loop.schedule(
                        deleted.succeeded() && deleted.result().rowCount() == BATCH ? BATCH_GAP_MILLIS : IDLE_MILLIS,
                        this::sweep));
    }
}
