package dev.sluice.idempotency.durable;

import dev.sluice.core.Loop;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.store.KeyIndex;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/** One scan that copies an upstream's records from Redis to PostgreSQL. */
final class RedisImport {
    /** Keeps a scan to a small part of either server's time. */
    private static final long PAGE_GAP_MILLIS = 10;

    /** An answer may have a megabyte. */
    private static final int READ_AT_ONCE = 50;

    private final Loop loop;
    private final KeyIndex index;
    private final RecordStore redis;
    private final RecordStore postgres;

    RedisImport(Loop loop, KeyIndex index, RecordStore redis, RecordStore postgres) {
        this.loop = loop;
        this.index = index;
        this.redis = redis;
        this.postgres = postgres;
    }

    /** Gives whether it reached the end while {@code mayGoOn} held, and left nothing outdated in PostgreSQL. */
    Future<Boolean> run(BooleanSupplier mayGoOn) {
        return Future.future(done -> copyPage(KeyIndex.START, mayGoOn, done));
    }

    private void copyPage(String cursor, BooleanSupplier mayGoOn, Promise<Boolean> done) {
        index.recordIds(cursor)
                .compose(page -> copy(page.items()).onSuccess(whole -> {
                    boolean valid = whole && mayGoOn.getAsBoolean();
                    if (page.isLast() || !valid) {
                        done.complete(valid);
                    } else {
                        loop.schedule(PAGE_GAP_MILLIS, () -> copyPage(page.cursor(), mayGoOn, done));
                    }
                }))
                .onFailure(done::fail);
    }

    private Future<Boolean> copy(List<String> ids) {
        Future<Boolean> copied = Future.succeededFuture(true);
        for (int from = 0; from < ids.size(); from += READ_AT_ONCE) {
            List<String> some = ids.subList(from, Math.min(ids.size(), from + READ_AT_ONCE));
            copied = copied.compose(earlier -> redis.find(some, true)
                    .compose(found ->
                            store(found.stream().map(StoredRecord::record).toList()))
                    .map(whole -> earlier && whole));
        }
        return copied;
    }

    /**
     * A claim that is not yet written replaces nothing, since its own replica may still take it back. But if it is all
     * that is left of a deferred call or an earlier write, it fills a gap.
     */
    private Future<Boolean> store(List<IdempotencyRecord> records) {
        Map<String, IdempotencyRecord> claims = records.stream()
                .filter(record -> record.phase() == KeyPhase.CLAIMED)
                .collect(Collectors.toMap(
                        IdempotencyRecord::id, claim -> claim, (first, again) -> first, LinkedHashMap::new));
        List<Future<RecordStore.Swap>> gapsFilled = claims.values().stream()
                .filter(claimed -> claimed.due().isListed() || claimed.claim().isResend())
                .map(claimed -> postgres.compareAndSet(null, claimed))
                .toList();
        Future<Void> merged = postgres.merge(records.stream()
                .filter(record -> record.phase() != KeyPhase.CLAIMED)
                .toList());
        return Future.join(merged, Future.join(gapsFilled))
                .compose(stored -> postgres.find(List.copyOf(claims.keySet()), false))
                .map(found -> found.stream()
                        .map(StoredRecord::record)
                        .noneMatch(held -> hasEnded(held, Objects.requireNonNull(claims.get(held.id())))));
    }

    /** Whether {@code held} is a deferred call that must not be sent, because another call has claimed its key since. */
    private static boolean hasEnded(IdempotencyRecord held, IdempotencyRecord claim) {
        return held.phase().isRunning()
                && held.due().isListed()
                && held.due().order() != claim.due().order()
                && claim.supersedes(held);
    }
}
