package dev.sluice.cache.load;

import dev.sluice.cache.http.CacheControl;
import dev.sluice.cache.http.CacheResult;
import dev.sluice.cache.store.CacheItem;
import dev.sluice.cache.store.CacheKey;
import dev.sluice.cache.store.CacheStore;
import dev.sluice.cache.store.LocalEntry;
import dev.sluice.cache.store.PurgeVersion;
import dev.sluice.core.Priority;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallTrace;
import dev.sluice.pipeline.CallerPresence;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to get an entry that L1 lacks, shared by all calls of this replica that want it meanwhile. It looks in
 * Redis, takes the entry's lease there, and asks the origin. It runs on the context of the call that began it, the
 * leader, and goes on even if the leader's caller leaves.
 *
 * <p>Nobody waits for a slow load for longer than the route's {@code max-wait}, or a second if that is more. After
 * that, a load stops waiting for another replica's lease. One that other calls have joined also sends a second request,
 * a hedge, and takes whichever answer comes first.
 */
public final class SharedLoad {
    private static final long FIRST_POLL_MILLIS = 10;
    private static final long LAST_POLL_MILLIS = 100;
    private static final int MAX_UNUSABLE_FINDS = 3;
    private static final int MAX_HEDGES = 2;

    /** How a load coordinates with other replicas that want the same entry. */
    enum Mode {
        /** Takes the lease, or waits for the replica that has it. */
        SHARED,
        /** Replaces a copy that can still be served. Gives up if another replica has the lease. */
        REFRESH,
        /** Neither takes the lease nor waits for it, since another load's answer would be of no use to this call. */
        INDEPENDENT,
        /** Like {@code INDEPENDENT}, for a key whose last answer could not be stored. The request is sent unchanged. */
        PASS_THROUGH
    }

    final Call leader;
    /** The number of the last purge that this replica knew of when the load began. */
    final long purges;

    private final CacheReadStage reads;
    private final RouteCache cache;
    private final CacheKey key;
    private final CacheControl directives;
    private final Mode mode;
    private final long startedAt;
    private final Promise<LoadOutcome> outcome = Promise.promise();
    private volatile @Nullable LocalEntry held;
    private volatile boolean joined;
    private long pollMillis = FIRST_POLL_MILLIS;
    private long polledMillis;
    private int unusableFinds;
    private Runnable releaseLease = CacheStore.FindResult.NO_LEASE;
    private Runnable stopHedging = () -> {};

    SharedLoad(
            CacheReadStage reads,
            Call leader,
            CacheKey key,
            @Nullable LocalEntry held,
            CacheControl directives,
            Mode mode) {
        this.reads = reads;
        this.cache = reads.cache;
        this.leader = leader;
        this.key = key;
        this.held = held;
        this.directives = directives;
        this.mode = mode;
        this.startedAt = cache.clock().millis();
        this.purges = cache.memory().purges();
    }

    /** Completes on the leader's context. */
    Future<LoadOutcome> outcome() {
        return outcome.future();
    }

    Future<LoadOutcome> join() {
        joined = true;
        return outcome();
    }

    /** The newest copy that was found, which may be served in place of an error. */
    @Nullable
    LocalEntry held() {
        return held;
    }

    /** How long the request to the origin may queue for a slot. */
    long maxWaitMillis() {
        return leader.waitUntil() - startedAt;
    }

    void search() {
        boolean lead = mode == Mode.SHARED || mode == Mode.REFRESH;
        cache.store()
                .find(key, held, lead, leader.context())
                .andThen(found -> {
                    if (found.succeeded()) {
                        found(found.result());
                    }
                })
                .onFailure(cause -> finish(new LoadOutcome.Failed(cause)));
    }

    private void found(CacheStore.FindResult found) {
        if (found.item() instanceof CacheItem.Variants variants) {
            finish(new LoadOutcome.LookAgain(variants.names()));
            return;
        }
        LocalEntry copy = found.item() instanceof LocalEntry some ? some : null;
        boolean newer = copy != null && !copy.equals(held);
        held = copy;
        releaseLease = Objects.requireNonNullElse(found.releaseLease(), CacheStore.FindResult.NO_LEASE);
        long now = cache.clock().millis();
        if (copy != null && newer && serves(copy, now)) {
            finish(new LoadOutcome.FoundInCache(
                    copy, found.state() == CacheStore.PurgeState.FETCHED ? CacheResult.L2 : CacheResult.L1));
        } else if (directives.onlyIfCached()) {
            finish(new LoadOutcome.Failed(new Refusal(
                    Problem.NOT_CACHED, "The cache has no usable answer. Call without only-if-cached to load one.")));
        } else if (newer && mode != Mode.INDEPENDENT && unusableFinds++ < MAX_UNUSABLE_FINDS) {
            search();
        } else if (found.releaseLease() == null && mode == Mode.REFRESH) {
            finish(new LoadOutcome.LookAgain(List.of()));
        } else if (found.releaseLease() == null && now - startedAt < reads.maxLoadWaitMillis) {
            polledMillis += pollMillis;
            leader.trace().waited(pollMillis);
            after(pollMillis, this::search);
            pollMillis = Math.min(LAST_POLL_MILLIS, pollMillis * 2);
        } else {
            loadFromOrigin(found.version(), now);
        }
    }

    private boolean serves(LocalEntry copy, long now) {
        return mode == Mode.REFRESH
                ? cache.rules().staleness(copy, now) < 0
                : cache.rules().usable(copy, directives, now);
    }

    private void loadFromOrigin(PurgeVersion version, long now) {
        // Time spent on Redis's replies does not count against max-wait.
        long waitUntil = leader.waitUntil() + Math.max(0, now - startedAt - polledMillis);
        new OriginLoad(cache, reads.origin, miss(leader.priority(), waitUntil, leader.trace()), key, held, version)
                .run(mode == Mode.PASS_THROUGH)
                .onSuccess(this::finish);
        hedgeLater(version, MAX_HEDGES);
    }

    private void hedgeLater(PurgeVersion version, int left) {
        if (left == 0 || outcome().isComplete()) {
            return;
        }
        stopHedging = after(reads.maxLoadWaitMillis, () -> {
            if (joined && !outcome().isComplete()) {
                long now = cache.clock().millis();
                Call second =
                        miss(reads.route.priority(), now + reads.route.maxWait().toMillis(), new CallTrace());
                reads.background
                        .report(second, new OriginLoad(cache, reads.origin, second, key, held, version).run(false))
                        .onSuccess(this::onHedgeOutcome);
            }
            hedgeLater(version, joined ? left - 1 : left);
        });
    }

    private void onHedgeOutcome(LoadOutcome result) {
        if (result instanceof LoadOutcome.Loaded loaded && loaded.stored()) {
            finish(result);
        } else if (result instanceof LoadOutcome.PassedThrough passed) {
            passed.answer().body().discard();
        }
    }

    private Call miss(Priority priority, long waitUntil, CallTrace trace) {
        return new Call(
                leader.id(),
                leader.message(),
                leader.context(),
                priority,
                waitUntil,
                new CallerPresence(),
                leader.guards(),
                true,
                trace);
    }

    private void finish(LoadOutcome result) {
        if (!outcome().isComplete()) {
            stopHedging.run();
            releaseLease.run();
            reads.loads.remove(key, this);
            outcome.complete(result);
        } else if (result instanceof LoadOutcome.PassedThrough passed) {
            passed.answer().body().discard();
        }
    }

    private Runnable after(long millis, Runnable task) {
        return reads.loop.schedule(millis, () -> leader.context().runOnContext(ignored -> task.run()));
    }
}
