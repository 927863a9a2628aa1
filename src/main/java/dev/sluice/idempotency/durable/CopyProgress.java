package dev.sluice.idempotency.durable;

import dev.sluice.idempotency.store.StoredRecord;
import dev.sluice.postgres.RecordsDatabase;
import io.vertx.core.Future;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.Tuple;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An upstream's row of {@code sluice_copies}, through which the replicas share how far its records have been copied. */
class CopyProgress {
    /** Replicas watch twice a second, so a longer gap means that none was running. */
    private static final long UNWATCHED_MILLIS = 3000;

    private static final String WATCH =
            "SELECT * FROM sluice_watch($1::text, $2::boolean, $3::bigint, $4::text, $5::bigint, $6::bigint)";
    private static final String IMPORTED =
            "UPDATE sluice_copies SET imported_at = sluice_now() WHERE upstream = $1 AND import_round = $2 AND imported_at = 0";
    private static final String EXPORTED = """
            UPDATE sluice_copies SET export_cursor = $3, export_from = CASE WHEN $3 <> '' THEN export_from END
            WHERE upstream = $1 AND export_round = $2 AND export_cursor = $4 AND export_from IS NOT NULL""";
    private static final String CHANGED = """
            SELECT * FROM (
              SELECT *, sum(length(answer)) OVER (ORDER BY id) - length(answer) AS bytes_before FROM (
                SELECT * FROM sluice_records WHERE upstream = $1 AND id > $2 AND changed_at >= $3
                ORDER BY id LIMIT 300) page) sized
            WHERE bytes_before < 2000000 ORDER BY id""";

    /**
     * The row.
     *
     * @param importedAt when PostgreSQL came to have every record of Redis's; 0 while it may not
     * @param exportFrom Redis may lack the records that have changed since; null if it has all
     * @param exportCursor the last id that has been exported
     */
    record CopyState(
            long importedAt, long importRound, @Nullable Long exportFrom, String exportCursor, long exportRound) {
        static final CopyState UNREAD = new CopyState(0, 0, 0L, "", 0);
    }

    private final String upstream;
    private final RecordsDatabase database;

    CopyProgress(String upstream, RecordsDatabase database) {
        this.upstream = upstream;
        this.database = database;
    }

    /** {@code sluice_watch} describes the arguments. */
    Future<CopyState> watch(boolean mixed, boolean starting, String redisEpoch, @Nullable Long missedFrom) {
        long seenAt = database.now();
        return database.query(
                        WATCH,
                        () -> Tuple.of(
                                upstream, mixed, starting ? UNWATCHED_MILLIS : null, redisEpoch, missedFrom, seenAt))
                .map(rows -> {
                    Row row = rows.iterator().next();
                    return new CopyState(
                            row.getLong("imported_at"),
                            row.getLong("import_round"),
                            row.getLong("export_from"),
                            row.getString("export_cursor"),
                            row.getLong("export_round"));
                });
    }

    /** Has no effect if the import must begin anew. */
    Future<Void> imported(CopyState began) {
        return database.upkeep(IMPORTED, Tuple.of(upstream, began.importRound)).mapEmpty();
    }

    /** The next records that Redis may lack, in order of their ids. An expired one still ends an older copy there. */
    Future<List<StoredRecord>> unexported(CopyState state, String cursor) {
        return database.upkeep(CHANGED, Tuple.of(upstream, cursor, state.exportFrom))
                .map(rows -> rows.stream()
                        .flatMap(row -> Stream.ofNullable(RecordRows.read(row, database.clockOffset())))
                        .toList());
    }

    /** Moves the cursor, or ends the export if {@code to} is empty. False if another replica has changed it first. */
    Future<Boolean> exported(CopyState began, String from, String to) {
        return database.upkeep(EXPORTED, Tuple.of(upstream, began.exportRound, to, from))
                .map(rows -> rows.rowCount() == 1);
    }
}
