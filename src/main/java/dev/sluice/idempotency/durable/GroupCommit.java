package dev.sluice.idempotency.durable;

import dev.sluice.core.Loop;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.postgres.PostgresFailure;
import dev.sluice.postgres.RecordsDatabase;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.RowSet;
import io.vertx.sqlclient.Tuple;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs the operations of all upstreams in groups, each one statement and one commit. Operations that come while a group
 * is under way form the next, so a single call waits for nothing and a busy replica commits hundreds at once.
 */
final class GroupCommit {
    /** For how long after it was asked for a swap may still run. */
    static final long DEADLINE_MILLIS = 1500;

    private static final String APPLY =
            "SELECT n, late, (standing).* FROM sluice_apply($1::text::json, $2::bytea[], $3::bigint)";
    private static final int MOST_GROUPS = 3;
    private static final int MOST_WAITING = 50_000;
    private static final int GROUP_BYTES = 2 << 20;

    /** A group that takes longer, as one does that waits for a lock or a distant disk, is not waited for. */
    private static final long OVERTAKE_MILLIS = 10;

    /** So many are worth a second commit, which PostgreSQL runs while this replica handles the first one's results. */
    private static final int SECOND_GROUP = 12;

    /** The kinds that {@code sluice_apply} knows. */
    enum OperationKind {
        FIND,
        PEEK,
        RENEW,
        SWAP,
        MERGE
    }

    /** {@code record} is null for a read, and {@code expected} is the version that a swap needs. */
    record RowOperation(
            OperationKind kind,
            String upstream,
            String id,
            @Nullable IdempotencyRecord record,
            String expected) {}

    private record Pending(RowOperation operation, long askedAt, Promise<RecordStore.Swap> result) {}

    private final Loop loop;
    private final RecordsDatabase database;
    private final Timer commits;
    private final Counter operations;
    private final Deque<Pending> waiting = new ArrayDeque<>();
    private int underWay;
    private boolean scheduled;

    GroupCommit(Loop loop, RecordsDatabase database, MeterRegistry registry) {
        this.loop = loop;
        this.database = database;
        commits = Timer.builder("sluice.postgres.commits")
                .description("Groups of operations on records, each one transaction")
                .register(registry);
        operations = Counter.builder("sluice.postgres.operations")
                .description("Operations on records, in all groups")
                .register(registry);
    }

    /** The result is done if the operation has stored something, and otherwise holds the record that stands. */
    Future<RecordStore.Swap> submit(RowOperation operation) {
        if (waiting.size() >= MOST_WAITING) {
            return Future.failedFuture(new PostgresFailure("Too many operations wait for PostgreSQL.", false));
        }
        Pending pending = new Pending(operation, loop.millis(), Promise.promise());
        waiting.add(pending);
        if (waiting.size() == (underWay == 0 ? 1 : SECOND_GROUP)) {
            loop.execute(this::sendIfDue);
        }
        overtakeLater();
        return pending.result.future();
    }

    private void sendIfDue() {
        if (underWay == 0 || (underWay == 1 && waiting.size() >= SECOND_GROUP)) {
            send();
        }
    }

    private void overtakeLater() {
        if (!scheduled && !waiting.isEmpty()) {
            scheduled = true;
            loop.schedule(OVERTAKE_MILLIS, () -> {
                scheduled = false;
                while (hasWaited(DEADLINE_MILLIS)) {
                    waiting.remove().result.fail(tooLate());
                }
                if (underWay < MOST_GROUPS && hasWaited(OVERTAKE_MILLIS)) {
                    send();
                }
                overtakeLater();
            });
        }
    }

    private boolean hasWaited(long millis) {
        return !waiting.isEmpty() && loop.millis() - waiting.element().askedAt >= millis;
    }

    private void send() {
        List<Pending> group = new ArrayList<>();
        for (long bytes = 0; !waiting.isEmpty() && group.size() < RecordStore.BATCH && bytes < GROUP_BYTES; ) {
            IdempotencyRecord record = waiting.element().operation.record;
            bytes += record == null ? 0 : record.answer().length();
            group.add(waiting.remove());
        }
        if (group.isEmpty()) {
            return;
        }
        underWay++;
        long sentAt = loop.millis();
        database.query(
                        APPLY,
                        () -> Tuple.of(encode(group))
                                .addArrayOfBuffer(answers(group))
                                .addLong(RecordStore.LEASE_MILLIS))
                .onComplete(reply -> {
                    underWay--;
                    if (reply.succeeded()) {
                        commits.record(loop.millis() - sentAt, TimeUnit.MILLISECONDS);
                        operations.increment(group.size());
                        complete(group, reply.result());
                    } else {
                        group.forEach(pending -> pending.result.fail(reply.cause()));
                    }
                    loop.execute(this::sendIfDue);
                });
    }

    private String encode(List<Pending> group) {
        long offset = database.clockOffset();
        JsonArray all = new JsonArray();
        for (Pending pending : group) {
            RowOperation operation = pending.operation;
            JsonObject json = operation.record == null
                    ? new JsonObject()
                    : operation.kind == OperationKind.RENEW
                            ? new JsonObject()
                                    .put("owner", operation.record.claim().owner())
                            : RecordRows.write(operation.record, offset, database.now());
            all.add(json.put("n", all.size())
                    .put("kind", operation.kind.name().toLowerCase(Locale.ROOT))
                    .put("upstream", operation.upstream)
                    .put("id", operation.id)
                    .put("expected", operation.expected)
                    .put("deadline", pending.askedAt + offset + DEADLINE_MILLIS));
        }
        return all.encode();
    }

    private static Buffer[] answers(List<Pending> group) {
        return group.stream()
                .map(Pending::operation)
                .map(operation -> operation.record == null || operation.kind == OperationKind.RENEW
                        ? IdempotencyRecord.NO_ANSWER
                        : operation.record.answer())
                .toArray(Buffer[]::new);
    }

    private void complete(List<Pending> group, RowSet<Row> unstored) {
        for (Row row : unstored) {
            Promise<RecordStore.Swap> result = group.get(row.getInteger("n")).result;
            if (row.getBoolean("late")) {
                result.fail(tooLate());
            } else {
                result.complete(new RecordStore.Swap(false, RecordRows.read(row, database.clockOffset())));
            }
        }
        group.forEach(pending -> pending.result.tryComplete(RecordStore.Swap.DONE));
    }

    private static PostgresFailure tooLate() {
        return new PostgresFailure("PostgreSQL did not answer in time.", false);
    }
}
