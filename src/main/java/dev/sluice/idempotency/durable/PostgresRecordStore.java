package dev.sluice.idempotency.durable;

import dev.sluice.idempotency.durable.GroupCommit.OperationKind;
import dev.sluice.idempotency.durable.GroupCommit.RowOperation;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import dev.sluice.postgres.RecordsDatabase;
import io.vertx.core.Future;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.RowSet;
import io.vertx.sqlclient.Tuple;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One upstream's records in PostgreSQL. The functions that it calls are in {@code postgres/1-records.sql}. */
final class PostgresRecordStore implements RecordStore {
    private static final String BACKLOG = "SELECT * FROM sluice_backlog($1::text, $2::text[], $3::integer)";
    private static final String DUE = """
            SELECT id FROM sluice_records
            WHERE upstream = $1 AND due_list = $2 AND due_list <> '' AND due_order <= $3 AND expires_at + 0 > $4
            ORDER BY due_order, id OFFSET $5 LIMIT $6""";
    private static final String UNKNOWN = """
            SELECT id FROM sluice_records WHERE upstream = $1 AND state = 'unknown' AND expires_at > $2
            ORDER BY expires_at, id OFFSET $3 LIMIT $4""";

    /** Counting reads every entry, so a count above this is kept for {@link #RECOUNT_MILLIS}. */
    private static final long LARGE = 10_000;

    private static final long RECOUNT_MILLIS = 3000;

    private record LargeCount(long size, long countedAt) {}

    private final String upstream;
    private final RecordsDatabase database;
    private final GroupCommit commits;
    private final Map<String, LargeCount> largeCounts = new HashMap<>();

    PostgresRecordStore(String upstream, RecordsDatabase database, GroupCommit commits) {
        this.upstream = upstream;
        this.database = database;
        this.commits = commits;
    }

    @Override
    public long now() {
        return database.now();
    }

    @Override
    public String epoch() {
        return database.server().epoch();
    }

    @Override
    public long deadlineMillis() {
        return GroupCommit.DEADLINE_MILLIS;
    }

    @Override
    public boolean isRestored() {
        return database.isUp();
    }

    @Override
    public boolean isDurable() {
        return true;
    }

    /** No call goes out without its record. */
    @Override
    public boolean missedWithin(long millis) {
        return false;
    }

    @Override
    public Future<Swap> compareAndSet(@Nullable IdempotencyRecord expected, IdempotencyRecord next) {
        return commits.submit(new RowOperation(
                OperationKind.SWAP, upstream, next.id(), next, expected == null ? "" : expected.version()));
    }

    @Override
    public Future<Void> merge(List<IdempotencyRecord> records) {
        return all(records, record -> new RowOperation(OperationKind.MERGE, upstream, record.id(), record, ""))
                .mapEmpty();
    }

    @Override
    public Future<List<Boolean>> renew(List<IdempotencyRecord> running) {
        return all(running, record -> new RowOperation(OperationKind.RENEW, upstream, record.id(), record, ""))
                .map(results -> results.stream().map(Swap::done).toList());
    }

    @Override
    public Future<List<StoredRecord>> find(List<String> ids, boolean withAnswers) {
        return all(
                        ids,
                        id -> new RowOperation(
                                withAnswers ? OperationKind.FIND : OperationKind.PEEK, upstream, id, null, ""))
                .map(results -> results.stream()
                        .flatMap(result -> Stream.ofNullable(result.standing()))
                        .toList());
    }

    @Override
    public Future<Backlog> poll() {
        largeCounts.values().removeIf(count -> now() - count.countedAt > RECOUNT_MILLIS);
        Map<String, LargeCount> known = Map.copyOf(largeCounts);
        return database.query(
                        BACKLOG,
                        () -> Tuple.of(upstream)
                                .addArrayOfString(known.keySet().toArray(String[]::new))
                                .addInteger(BATCH))
                .map(rows -> {
                    long unknown = 0;
                    List<String> silent = new ArrayList<>();
                    Map<String, DueSummary> lists = new HashMap<>();
                    for (Row row : rows) {
                        String name = row.getString("name");
                        switch (row.getString("kind")) {
                            case "silent" -> silent.add(name);
                            case "unknown" -> unknown = size(row, known);
                            default ->
                                lists.put(
                                        name,
                                        new DueSummary(
                                                size(row, known), new DuePlace(name, row.getLong("first_order")).at()));
                        }
                    }
                    return new Backlog(unknown, silent, lists);
                });
    }

    @Override
    public Future<List<String>> due(String list, long until, long offset, int limit) {
        return database.query(
                        DUE, () -> Tuple.of(upstream, list, DuePlace.lastOrderAt(until), now(), offset, (long) limit))
                .map(PostgresRecordStore::ids);
    }

    @Override
    public Future<List<String>> unknownIds(long offset, int limit) {
        return database.query(UNKNOWN, () -> Tuple.of(upstream, now(), offset, (long) limit))
                .map(PostgresRecordStore::ids);
    }

    private long size(Row row, Map<String, LargeCount> known) {
        String name = row.getString("name");
        Long counted = row.getLong("size");
        if (counted == null) {
            return Objects.requireNonNull(known.get(name)).size;
        }
        if (counted > LARGE) {
            largeCounts.put(name, new LargeCount(counted, now()));
        }
        return counted;
    }

    private <T> Future<List<Swap>> all(List<T> items, Function<T, RowOperation> operation) {
        List<Future<Swap>> results =
                items.stream().map(operation).map(commits::submit).toList();
        return Future.all(results)
                .map(done -> results.stream().map(Future::result).toList());
    }

    private static List<String> ids(RowSet<Row> rows) {
        return rows.stream().map(row -> row.getString("id")).toList();
    }
}
