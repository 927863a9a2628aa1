package dev.sluice.ratelimit;

import dev.sluice.core.Loop;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Permit;
import dev.sluice.ratelimit.queue.GrantedSlot;
import io.vertx.core.Future;
import io.vertx.core.Vertx;

/**
 * One attempt's slot, on the call's context. The slot counts from the answer's head or from {@code margin} after the
 * write, whichever is first, and is refunded if nothing was written. The limiter hears of it once.
 */
final class SlotPermit implements Permit {
    private static final long NO_TIMER = -1;

    private final UpstreamLimiter limiter;
    private final GrantedSlot slot;
    private final Loop coordinator;
    private final Vertx vertx;
    private long arrivedBy = Long.MAX_VALUE;
    private long timer = NO_TIMER;
    private boolean settled;

    SlotPermit(UpstreamLimiter limiter, GrantedSlot slot, Loop coordinator, Vertx vertx) {
        this.limiter = limiter;
        this.slot = slot;
        this.coordinator = coordinator;
        this.vertx = vertx;
    }

    @Override
    public boolean confirm() {
        long now = coordinator.millis();
        if (now >= slot.validUntil() || limiter.pauses().anyOf(slot.demand().pauseKeys())) {
            return false;
        }
        if (slot.settlements() != null) {
            arrivedBy = slot.arrivedBy(now);
            timer = vertx.setTimer(arrivedBy - now, fired -> settle(() -> limiter.arrived(slot, arrivedBy)));
        }
        return true;
    }

    /** The partner works on a call whether or not anyone waits for it, so it counts toward {@code concurrency}. */
    @Override
    public boolean outlastsCaller() {
        return slot.concurrent();
    }

    @Override
    public Future<Void> onResult(AttemptResult result) {
        if (result instanceof AttemptResult.Answered) {
            long at = Math.min(arrivedBy, coordinator.millis());
            settle(() -> limiter.arrived(slot, at));
        } else if (!result.written()) {
            settle(() -> limiter.refund(slot));
        }
        return DONE;
    }

    @Override
    public void release(AttemptResult end) {
        if (slot.concurrent()) {
            coordinator.execute(() -> limiter.finished(slot));
        }
    }

    private void settle(Runnable onCoordinator) {
        if (!settled && slot.settlements() != null) {
            settled = true;
            vertx.cancelTimer(timer);
            coordinator.execute(onCoordinator);
        }
    }
}
