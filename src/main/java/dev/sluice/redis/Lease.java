package dev.sluice.redis;

import dev.sluice.call.Loop;
import io.vertx.core.Future;
import io.vertx.core.Promise;

/**
 * One owner's hold on a key, renewed until it is released. Every change checks the owner, so a holder that was frozen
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
     * Whether the store has surely had this lease, once taken, without a break until now. A holder asks right before
     * it acts, in case it was frozen. Any thread may ask.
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
     * Keeps renewing a lease that this owner has, such as one that a script of its own has set.
     *
     * @param insist whether to take it back after it has lapsed, whenever no successor has it
     */
    public void keep(boolean insist) {
        stopRenewing.run();
        if (!released) {
            stopRenewing = loop.schedule(Math.min(millis / RENEWALS, LONGEST_RENEWAL_MILLIS), () -> {
                keep(insist);
                long askedAt = loop.millis();
                (insist ? restore() : store.renew(key, owner, millis)).onSuccess(mine -> {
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

    /** Stops renewing a lease that a script of its own ends. */
    public void abandon() {
        released = true;
        heldUntil = Long.MIN_VALUE;
        stopRenewing.run();
    }

    /** Ends it. Tries until the store has heard or the lease has run out, and never fails. */
    public Future<Void> release() {
        return releaseAfter(0);
    }

    /** As {@link #release}, but the store keeps it for {@code delayMillis} more, even if this process ends. */
    public Future<Void> releaseAfter(long delayMillis) {
        abandon();
        endsAt = loop.millis() + delayMillis;
        Promise<Void> heard = Promise.promise();
        tellEnd(loop.millis() + Math.max(millis, delayMillis), heard);
        return heard.future();
    }

    private void tellEnd(long giveUpAt, Promise<Void> heard) {
        (endsAt > loop.millis() ? restore() : store.renew(key, owner, 0)).onComplete(result -> {
            if (result.succeeded() || loop.millis() >= giveUpAt) {
                heard.complete();
            } else {
                loop.schedule(RETRY_MILLIS, () -> tellEnd(giveUpAt, heard));
            }
        });
    }
}
