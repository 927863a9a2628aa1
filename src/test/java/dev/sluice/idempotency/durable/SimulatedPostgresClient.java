package dev.sluice.idempotency.durable;

import dev.sluice.core.Loop;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import dev.sluice.postgres.PostgresFailure;
import dev.sluice.postgres.RecordsDatabase;
import dev.sluice.testing.FakeLoop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** One replica's statements on a {@link SimulatedPostgres}. They may overtake each other, and run without a reply. */
public final class SimulatedPostgresClient extends CopyProgress implements RecordStore {
    private static final long CHECK_MILLIS = 500;
    private static final long UNWATCHED_MILLIS = 3000;

    private final FakeLoop world;
    private final Loop process;
    private final SimulatedPostgres server;
    private final SplittableRandom random;
    private final Consumer<String> onSwap;
    private final long clockOffset;
    private Runnable onRestart = () -> {};
    private int knownRestarts;
    private boolean up = true;

    /** {@code onSwap} gets the id of each record for which a compare-and-set runs. */
    public SimulatedPostgresClient(
            FakeLoop world, Loop process, SimulatedPostgres server, SplittableRandom random, Consumer<String> onSwap) {
        super("", null);
        this.world = world;
        this.process = process;
        this.server = server;
        this.random = random;
        this.onSwap = onSwap;
        clockOffset = server.now() - process.millis();
        knownRestarts = server.restarts();
        check();
    }

    public void onRestart(Runnable listener) {
        onRestart = listener;
    }

    @Override
    public long now() {
        return process.millis() + clockOffset;
    }

    @Override
    public String epoch() {
        return "postgres " + knownRestarts;
    }

    @Override
    public long deadlineMillis() {
        return GroupCommit.DEADLINE_MILLIS;
    }

    @Override
    public boolean isRestored() {
        return up;
    }

    @Override
    public boolean isDurable() {
        return true;
    }

    @Override
    public boolean missedWithin(long millis) {
        return false;
    }

    @Override
    public Future<Swap> compareAndSet(IdempotencyRecord expected, IdempotencyRecord next) {
        long deadline = now() + deadlineMillis();
        return query(() -> {
            if (server.now() > deadline) {
                throw new PostgresFailure("It came too late.", false);
            }
            onSwap.accept(next.id());
            Optional<StoredRecord> held = server.find(next.id());
            if (!held.map(stored -> stored.record().version())
                    .equals(Optional.ofNullable(expected).map(IdempotencyRecord::version))) {
                return new Swap(false, held.map(this::local).orElse(null));
            }
            server.put(remote(next));
            return Swap.DONE;
        });
    }

    @Override
    public Future<Void> merge(List<IdempotencyRecord> records) {
        return query(() -> {
            records.forEach(record -> {
                if (server.record(record.id()).map(record::supersedes).orElse(true)) {
                    server.put(remote(record));
                }
            });
            return null;
        });
    }

    @Override
    public Future<List<Boolean>> renew(List<IdempotencyRecord> running) {
        return query(() -> running.stream().map(server::renew).toList());
    }

    @Override
    public Future<List<StoredRecord>> find(List<String> ids, boolean withAnswers) {
        return ids.isEmpty()
                ? Future.succeededFuture(List.of())
                : query(() -> ids.stream()
                        .flatMap(id -> server.find(id).stream())
                        .map(this::local)
                        .toList());
    }

    @Override
    public Future<Backlog> poll() {
        return query(() -> {
            Map<String, DueSummary> lists = new TreeMap<>();
            records()
                    .filter(record -> record.due().isListed())
                    .forEach(record -> lists.merge(
                            record.due().list(),
                            new DueSummary(1, record.dueAt()),
                            (one, other) -> new DueSummary(
                                    one.size() + other.size(), Math.min(one.firstAt(), other.firstAt()))));
            List<String> silent = server.all()
                    .filter(StoredRecord::hasLapsed)
                    .map(stored -> stored.record().id())
                    .toList();
            return new Backlog(unknown().count(), silent, lists);
        });
    }

    @Override
    public Future<List<String>> due(String list, long until, long offset, int limit) {
        return query(() -> records()
                .filter(record -> record.due().list().equals(list) && record.dueAt() <= until)
                .sorted(Comparator.comparingLong(record -> record.due().order()))
                .skip(offset)
                .limit(limit)
                .map(IdempotencyRecord::id)
                .toList());
    }

    @Override
    public Future<List<String>> unknownIds(long offset, int limit) {
        return query(() ->
                unknown().skip(offset).limit(limit).map(IdempotencyRecord::id).toList());
    }

    @Override
    Future<CopyState> watch(boolean mixed, boolean starting, String redisEpoch, Long missedFrom) {
        long seenAt = now();
        return query(() ->
                server.watch(mixed, starting ? UNWATCHED_MILLIS : Long.MAX_VALUE, redisEpoch, missedFrom, seenAt));
    }

    @Override
    Future<Void> imported(CopyState began) {
        return query(() -> server.imported(began.importRound())).mapEmpty();
    }

    @Override
    Future<List<StoredRecord>> unexported(CopyState state, String cursor) {
        return query(() ->
                server.changed(state.exportFrom(), cursor).map(this::local).toList());
    }

    @Override
    Future<Boolean> exported(CopyState began, String from, String to) {
        return query(() -> server.exported(began.exportRound(), from, to));
    }

    private Stream<IdempotencyRecord> records() {
        return server.all().map(StoredRecord::record);
    }

    private Stream<IdempotencyRecord> unknown() {
        return records().filter(record -> record.phase().isUnknown());
    }

    private IdempotencyRecord remote(IdempotencyRecord record) {
        return record.expiringAt(record.expiresAt() + clockOffset);
    }

    private StoredRecord local(StoredRecord stored) {
        return new StoredRecord(stored.record().expiringAt(stored.record().expiresAt() - clockOffset), stored.leased());
    }

    private void check() {
        run(server::restarts).onComplete(read -> {
            up = read.succeeded();
            if (up && read.result() != knownRestarts) {
                knownRestarts = read.result();
                onRestart.run();
            }
            process.schedule(CHECK_MILLIS, this::check);
        });
    }

    private <T> Future<T> query(Supplier<T> statement) {
        return up ? run(statement) : Future.failedFuture(new PostgresFailure("It is away.", false));
    }

    private <T> Future<T> run(Supplier<T> statement) {
        if (!server.isUp()) {
            return Future.failedFuture(new PostgresFailure("It cannot be reached.", false));
        }
        Promise<T> result = Promise.promise();
        Runnable cancelTimeout = process.schedule(
                RecordsDatabase.TIMEOUT_MILLIS, () -> result.tryFail(new PostgresFailure("No reply came.", true)));
        int sentTo = server.restarts();
        world.schedule(server.frozenFor() + 1 + random.nextInt(5), () -> {
            if (server.restarts() != sentTo) {
                return;
            }
            Future<T> outcome = Future.succeededFuture().map(started -> statement.get());
            if (!server.isLossy() || random.nextInt(8) > 0) {
                process.schedule(1 + random.nextInt(5), () -> {
                    cancelTimeout.run();
                    outcome.onComplete(result::tryComplete, result::tryFail);
                });
            }
        });
        return result.future();
    }
}
