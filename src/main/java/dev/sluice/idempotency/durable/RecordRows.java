package dev.sluice.idempotency.durable;

import dev.sluice.idempotency.record.ClaimId;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.RecordFacts;
import dev.sluice.idempotency.store.StoredRecord;
import io.vertx.core.json.JsonObject;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A record as a row of {@code sluice_records}. {@code clockOffset} is the server's clock less this process's. */
final class RecordRows {
    /** A freed key is stored only to outlast a write-back of the claim that it ended. */
    private static final long FREE_MILLIS = Duration.ofDays(1).toMillis();

    private RecordRows() {}

    /** All but the answer, which travels as bytes. */
    static JsonObject write(IdempotencyRecord record, long clockOffset, long now) {
        KeyPhase phase = record.phase();
        ClaimId claim = record.claim();
        return new JsonObject()
                .put("state", phase.state().word())
                .put("phase", phase.word())
                .put("rank", record.rank())
                .put("revision", record.revision())
                .put("owner", claim.owner())
                .put("stamp", claim.stamp())
                .put("first_sent", claim.firstSent())
                .put("resend_until", claim.resendUntil())
                .put("fingerprint", record.fingerprint())
                .put("call", record.call())
                .put("facts", record.facts().json())
                .put("due_list", record.due().list())
                .put("due_order", record.due().order())
                .put(
                        "expires_at",
                        phase.isFree() && phase != KeyPhase.UNDELIVERED
                                ? now + FREE_MILLIS
                                : record.expiresAt() + clockOffset)
                .put("needs_lease", phase.needsLease());
    }

    /** Null for a row without a record. */
    static @Nullable StoredRecord read(Row row, long clockOffset) {
        if (row.getString("id") == null) {
            return null;
        }
        var record = new IdempotencyRecord(
                row.getString("upstream"),
                row.getString("id"),
                new ClaimId(
                        row.getString("owner"),
                        row.getLong("stamp"),
                        row.getLong("first_sent"),
                        row.getLong("resend_until")),
                KeyPhase.of(row.getString("state"), row.getString("phase")),
                row.getInteger("rank"),
                row.getLong("revision"),
                row.getString("fingerprint"),
                row.getString("call"),
                row.getBuffer("answer"),
                new RecordFacts(row.getString("facts")),
                new DuePlace(row.getString("due_list"), row.getLong("due_order")),
                row.getLong("expires_at") - clockOffset);
        return new StoredRecord(record, row.getLong("leased_until") > 0);
    }
}
