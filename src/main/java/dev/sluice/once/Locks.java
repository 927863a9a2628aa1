package dev.sluice.once;

import dev.sluice.call.Digest;
import dev.sluice.call.Loop;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.redis.Keys;
import dev.sluice.redis.Lease;
import dev.sluice.redis.Leases;
import dev.sluice.redis.Unsettled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** One upstream's {@code one-at-a-time} locks. On the coordinator only. */
final class Locks {
    /** Covers the time since the last renewal, so that a holder's death leaves the lock for a whole timeout. */
    private static final long SLACK_MILLIS = 2000;

    private static final long RELEASE_PATIENCE_MILLIS = 250;

    private final Loop loop;
    private final String upstream;
    private final Leases leases;
    private final Settling settling;
    private final Lines<Lease> lines;
    private final Set<Lease> held = new HashSet<>();
    private int releasing;

    Locks(Loop loop, String upstream, Leases leases, Settling settling) {
        this.loop = loop;
        this.upstream = upstream;
        this.leases = leases;
        this.settling = settling;
        this.lines = new Lines<>(loop, lease -> false);
    }

    /** Fails with a {@link Refusal}. Every lock that it gives must be released. */
    Future<Lease> take(String name, long timeoutMillis, Patience patience) {
        String key = Keys.of(upstream, "lock:" + Digest.of(name));
        return lines.await(key, patience, () -> attempt(leases.on(key, timeoutMillis + SLACK_MILLIS)))
                .map(lease -> lease.orElseThrow(() ->
                        new Refusal(Problem.LOCKED, "Another call holds this route's one-at-a-time lock.", 1000)));
    }

    /** Ends a lock after {@code delayMillis}. Completes when the store has heard, or is slow to. */
    Future<Void> release(Lease lease, long delayMillis) {
        Promise<Void> told = Promise.promise();
        Runnable cancel = loop.schedule(RELEASE_PATIENCE_MILLIS, told::tryComplete);
        loop.schedule(delayMillis, () -> held.remove(lease));
        releasing++;
        lease.releaseAfter(delayMillis).onComplete(heard -> {
            releasing--;
            cancel.run();
            lines.wake(lease.key());
            told.tryComplete();
        });
        return told.future();
    }

    int waiting() {
        return lines.waiting();
    }

    Future<Void> restore() {
        return Future.all(held.stream().map(Lease::restore).toList()).mapEmpty();
    }

    /** How many releases the store has yet to hear of. */
    int owed() {
        return releasing;
    }

    private Future<Optional<Lease>> attempt(Lease lease) {
        return settling.persist(upstream, lease::take).transform(taken -> {
            if (taken.failed()) {
                if (!(taken.cause() instanceof Unsettled)) {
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
