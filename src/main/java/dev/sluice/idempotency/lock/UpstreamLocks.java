package dev.sluice.idempotency.lock;

import dev.sluice.core.Digest;
import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.queue.RecoveryWait;
import dev.sluice.idempotency.queue.WaitBudget;
import dev.sluice.idempotency.queue.WaitQueues;
import dev.sluice.redis.RedisKeys;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.redis.lease.Lease;
import dev.sluice.redis.lease.Leases;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** One upstream's {@code one-at-a-time} locks. On the coordinator only. */
public final class UpstreamLocks {
    /** Covers the time since the last renewal, so that a holder's death leaves the lock for a whole timeout. */
    private static final long SLACK_MILLIS = 2000;

    private static final long RELEASE_WAIT_MILLIS = 250;

    private final Loop loop;
    private final String upstream;
    private final Leases leases;
    private final RecoveryWait recovery;
    private final WaitQueues<Lease> queues;
    private final Set<Lease> held = new HashSet<>();
    private int releasing;

    public UpstreamLocks(Loop loop, String upstream, Leases leases, RecoveryWait recovery) {
        this.loop = loop;
        this.upstream = upstream;
        this.leases = leases;
        this.recovery = recovery;
        this.queues = new WaitQueues<>(loop, lease -> false);
    }

    /** Fails with a {@link Refusal}. Every lock that it gives must be released. */
    Future<Lease> take(String name, long timeoutMillis, WaitBudget budget) {
        String key = RedisKeys.of(upstream, "lock:" + Digest.of(name));
        return queues.await(key, budget, () -> attempt(leases.on(key, timeoutMillis + SLACK_MILLIS)))
                .map(lease -> lease.orElseThrow(() ->
                        new Refusal(Problem.LOCKED, "Another call holds this route's one-at-a-time lock.", 1000)));
    }

    /** Ends a lock after {@code delayMillis}. Completes when the store has heard, or is slow to. */
    Future<Void> release(Lease lease, long delayMillis) {
        Promise<Void> told = Promise.promise();
        Runnable cancel = loop.schedule(RELEASE_WAIT_MILLIS, told::tryComplete);
        loop.schedule(delayMillis, () -> held.remove(lease));
        releasing++;
        lease.releaseAfter(delayMillis).onComplete(heard -> {
            releasing--;
            cancel.run();
            queues.wake(lease.key());
            told.tryComplete();
        });
        return told.future();
    }

    public int waiting() {
        return queues.waiting();
    }

    public Future<Void> restore() {
        return Future.all(held.stream().map(Lease::restore).toList()).mapEmpty();
    }

    /** How many releases the store has yet to hear of. */
    public int owed() {
        return releasing;
    }

    private Future<Optional<Lease>> attempt(Lease lease) {
        return recovery.persist(upstream, lease::take).transform(taken -> {
            if (taken.failed()) {
                if (!(taken.cause() instanceof RedisNotReady)) {
                    release(lease, 0);
                }
                return Future.failedFuture(new Refusal(
                        Problem.STATE_UNAVAILABLE,
                        "This route's one-at-a-time lock in Redis cannot be reached.",
                        1000));
            }
            if (!taken.result()) {
                return Future.succeededFuture(Optional.empty());
            }
            lease.keep(true);
            held.add(lease);
            return Future.succeededFuture(Optional.of(lease));
        });
    }
}
