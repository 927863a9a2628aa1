package dev.sluice.idempotency.durable;

import dev.sluice.core.Clock;
import dev.sluice.idempotency.index.UsedKeyTable;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.UsedKey;
import dev.sluice.idempotency.store.ForwardingRecordStore;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import dev.sluice.postgres.PostgresFailure;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One upstream's records in PostgreSQL, beside a Redis.
 *
 * <p>Every change is committed in PostgreSQL. While Redis may have keys of its own, a change must win there too, and
 * first, since that is where a replica without {@code SLUICE_RECORDS_URL} claims. Otherwise Redis only gets a copy.
 * Replicas need not switch at the same moment: any two of them compare and set in at least one store that both use. And
 * one that joins claims nothing until the others have seen it in the roster.
 */
final class PairedRecordStore extends ForwardingRecordStore {
    private static final int MOST_CONFLICTS = 4;

    private final String upstream;
    private final Clock clock;
    private final RecordStore postgres;
    private final RecordStore redis;
    private final RedisMirror mirror;
    private final RecordCopier copier;
    private final UsedKeyTable usedKeys;

    PairedRecordStore(
            String upstream,
            Clock clock,
            RecordStore postgres,
            RecordStore redis,
            RedisMirror mirror,
            RecordCopier copier,
            UsedKeyTable usedKeys) {
        this.upstream = upstream;
        this.clock = clock;
        this.postgres = postgres;
        this.redis = redis;
        this.mirror = mirror;
        this.copier = copier;
        this.usedKeys = usedKeys;
    }

    @Override
    protected RecordStore delegate() {
        return copier.needsRedis() ? redis : postgres;
    }

    @Override
    public String epoch() {
        if (!copier.needsRedis()) {
            return postgres.epoch();
        }
        return redis.epoch().isEmpty() ? "" : redis.epoch() + "/" + postgres.epoch();
    }

    /** A claim may outlive the switch. One that was made in both stores is marked in both, so PostgreSQL can tell alone. */
    @Override
    public boolean hasLostNothingSince(String earlier) {
        return !earlier.isEmpty()
                && (earlier.equals(postgres.epoch())
                        || earlier.equals(redis.epoch())
                        || earlier.endsWith("/" + postgres.epoch()));
    }

    @Override
    public long deadlineMillis() {
        return postgres.deadlineMillis();
    }

    @Override
    public boolean isDurable() {
        return true;
    }

    @Override
    public Future<Swap> compareAndSet(@Nullable IdempotencyRecord expected, IdempotencyRecord next) {
        if (copier.needsRedis()) {
            // Redis may have lost the key, so it first gets what PostgreSQL has.
            return postgres.find(List.of(next.id()), true)
                    .compose(mirror::write)
                    .compose(written -> redis.compareAndSet(expected, next))
                    .compose(swap ->
                            swap.done() ? confirm(redis, postgres, expected, next) : Future.succeededFuture(swap));
        }
        IdempotencyRecord lost = lostBeforeImport(next.id(), expected);
        if (lost != null) {
            return postgres.compareAndSet(expected, lost)
                    .map(swap -> swap.done() ? new Swap(false, new StoredRecord(lost, false)) : swap);
        }
        return postgres.compareAndSet(expected, next).compose(swap -> {
            if (swap.done() && copier.needsRedis()) {
                return confirm(postgres, redis, expected, next);
            }
            if (swap.done()) {
                mirror.offer(List.of(next));
            }
            return Future.succeededFuture(swap);
        });
    }

    @Override
    public Future<Void> merge(List<IdempotencyRecord> records) {
        if (copier.needsRedis()) {
            return Future.join(redis.merge(records), postgres.merge(records)).mapEmpty();
        }
        return postgres.merge(records).onSuccess(stored -> mirror.offer(records));
    }

    @Override
    public Future<List<Boolean>> renew(List<IdempotencyRecord> running) {
        Future<List<Boolean>> inPostgres = postgres.renew(running);
        Future<List<Boolean>> inRedis = redis.renew(running);
        return copier.needsRedis() ? inRedis : inPostgres;
    }

    @Override
    public Future<List<StoredRecord>> find(List<String> ids, boolean withAnswers) {
        Future<List<StoredRecord>> inPostgres = postgres.find(ids, withAnswers);
        if (!copier.needsRedis()) {
            return inPostgres;
        }
        return redis.find(ids, withAnswers)
                .compose(inRedis -> inPostgres.map(others -> {
                    Map<String, StoredRecord> latest = new HashMap<>();
                    Stream.concat(inRedis.stream(), others.stream())
                            .forEach(stored -> latest.merge(
                                    stored.record().id(),
                                    stored,
                                    (first, second) -> second.record().supersedes(first.record()) ? second : first));
                    return ids.stream()
                            .flatMap(id -> Stream.ofNullable(latest.get(id)))
                            .toList();
                }));
    }

    /** Repeats in {@code second} a swap that {@code first} has made, and takes it back if another change has won there. */
    private static Future<Swap> confirm(
            RecordStore first, RecordStore second, @Nullable IdempotencyRecord expected, IdempotencyRecord next) {
        return catchUp(second, expected, expected, next, 0)
                .compose(swap -> swap.standing() == null
                        ? Future.succeededFuture(swap)
                        : first.compareAndSet(next, swap.standing().record()).map(swap))
                .recover(failure -> Future.failedFuture(PostgresFailure.of(failure, true)));
    }

    /** Swaps in a store that may be behind the other, or may have been given a copy of {@code next} already. */
    private static Future<Swap> catchUp(
            RecordStore store,
            @Nullable IdempotencyRecord held,
            @Nullable IdempotencyRecord expected,
            IdempotencyRecord next,
            int conflicts) {
        if (conflicts == MOST_CONFLICTS) {
            return Future.failedFuture(new PostgresFailure("A record keeps changing.", true));
        }
        return store.compareAndSet(held, next).compose(swap -> {
            IdempotencyRecord standing =
                    swap.standing() == null ? null : swap.standing().record();
            if (swap.done() || (standing != null && standing.version().equals(next.version()))) {
                return Future.succeededFuture(Swap.DONE);
            }
            boolean behind = standing == null
                    || (expected != null
                            && (expected.supersedes(standing)
                                    || expected.version().equals(standing.version())));
            return behind ? catchUp(store, standing, expected, next, conflicts + 1) : Future.succeededFuture(swap);
        });
    }

    /**
     * A record that Redis had lost could not be imported: only the hash of its id is left, on every replica. PostgreSQL
     * then has no record of the key, or the outdated one of an earlier import.
     */
    private @Nullable IdempotencyRecord lostBeforeImport(String id, @Nullable IdempotencyRecord held) {
        long now = postgres.now();
        return usedKeys.get(UsedKey.hash(id), now)
                .filter(used -> !used.isFreed() && used.claimedAt() < copier.importedAt())
                .filter(used -> held == null || used.overrules(held))
                .map(used ->
                        IdempotencyRecord.lost(upstream, id, used, used.expirySeconds() * 1000 - now + clock.millis()))
                .orElse(null);
    }
}
