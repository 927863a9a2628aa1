package dev.sluice.redis.lease;

import dev.sluice.core.Loop;
import io.vertx.core.Future;
import io.vertx.core.Promise;

/**
 * One owner's hold on a key, renewed until it is released. Every change checks the owner, so a holder that was paused
 * past its lease cannot end or prolong its successor's. On the coordinator only.
 */
public final class Lease {
    private static final int RENEWALS = 5;
    private static final long LONGEST_RENEWAL_MILLIS = 1000;
    private static final long RETRY_MILLIS = 100;

    private final Loop loop;
    private final LeaseStore store;
    private final String key;
    private final String owner;
    private final long millis;
    private Runnable stopRenewing = () -> {};
    private boolean released;
    private long endsAt;
    private volatile long heldUntil;

    Lease(Loop loop, LeaseStore store, String key, String owner, long millis) {
        this.loop = loop;
        this.store = store;
        this.key = key;
        this.owner = owner;
        this.millis = millis;
        this.heldUntil = loop.millis() + millis;
    }

    public String key() {
        return key;
    }

    /** What the key holds while this lease has it, so that a script can check before it writes. */
    public String owner() {
        return owner;
    }

    /**
     * Whether this lease has certainly been held without a break since it was taken. A holder asks right before
     * it acts, in case its process was paused. Any thread may ask.
     */
    public boolean held() {
        return heldFor(0);
    }

    /** Whether it is {@link #held}, and will be for {@code work} more milliseconds even if no renewal succeeds. */
    public boolean heldFor(long work) {
        return loop.millis() + work < heldUntil;
    }

    /** Tries once, and on true keeps renewing. After a failure it may have been taken, so release it then too. */
    public Future<Boolean> take() {
        long askedAt = loop.millis();
        return store.take(key, owner, millis).andThen(taken -> {
            if (taken.succeeded() && taken.result()) {
                heldUntil = askedAt + millis;
                keep(false);
            }
        });
    }

    /**
     * Keeps renewing a lease that this owner has, such as one that the caller's own script has set.
     *
     * @param reacquire whether to take it back after it has lapsed, whenever no successor has it
     */
    public void keep(boolean reacquire) {
        stopRenewing.run();
        if (!released) {
            stopRenewing = loop.schedule(Math.min(millis / RENEWALS, LONGEST_RENEWAL_MILLIS), () -> {
                keep(reacquire);
                long askedAt = loop.millis();
                (reacquire ? restore() : store.renew(key, owner, millis)).onSuccess(mine -> {
                    heldUntil = mine && held() ? askedAt + millis : Long.MIN_VALUE;
                });
            });
        }
    }

    /** Takes it back, for the time that it has left, from a store that has lost it. */
    public Future<Boolean> restore() {
        long left = released ? endsAt - loop.millis() : millis;
        return left > 0 ? store.restore(key, owner, left) : Future.succeededFuture(false);
    }

    /** Stops renewing, for a lease that the caller's own script deletes. */
    public void abandon() {
        released = true;
        heldUntil = Long.MIN_VALUE;
        stopRenewing.run();
    }

    /** Ends it. Tries until the store has confirmed or the lease has run out, and never fails. */
    public Future<Void> release() {
        return releaseAfter(0);
    }

    /** As {@link #release}, but the store keeps it for {@code delayMillis} more, even if this process ends. */
    public Future<Void> releaseAfter(long delayMillis) {
        abandon();
        endsAt = loop.millis() + delayMillis;
        Promise<Void> confirmed = Promise.promise();
        sendRelease(loop.millis() + Math.max(millis, delayMillis), confirmed);
        return confirmed.future();
    }

    private void sendRelease(long giveUpAt, Promise<Void> confirmed) {
        (endsAt > loop.millis() ? restore() : store.renew(key, owner, 0)).onComplete(result -> {
            if (result.succeeded() || loop.millis() >= giveUpAt) {
                confirmed.complete();
            } else {
                loop.schedule(RETRY_MILLIS, () -> sendRelease(giveUpAt, confirmed));
            }
        });
    }
}
