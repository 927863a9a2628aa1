package dev.sluice.ratelimit;

import dev.sluice.core.Loop;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.Permit;
import dev.sluice.ratelimit.queue.GrantedSlot;
import dev.sluice.ratelimit.queue.WaitingCall;
import dev.sluice.ratelimit.rules.LogRef;
import dev.sluice.ratelimit.rules.RouteLimits;
import dev.sluice.ratelimit.rules.SlotDemand;
import io.vertx.core.Future;
import io.vertx.core.Promise;

/**
 * Holds an attempt until the limiter has a slot for it, and tells the limiter what became of the slot. The limiter
 * moves a waiting call on to each newer policy's rules by itself.
 */
final class RateLimitGuard implements Guard {
    private final UpstreamLimits owner;
    private final RouteLimits limits;
    private final LimitMeters meters;
    private final Loop coordinator;

    /** {@code owner} has the limiter, and {@code meters} are those of the route's own upstream. */
    RateLimitGuard(UpstreamLimits owner, RouteLimits limits, LimitMeters meters, Loop coordinator) {
        this.owner = owner;
        this.limits = limits;
        this.meters = meters;
        this.coordinator = coordinator;
    }

    @Override
    public Future<Permit> acquire(Call call) {
        UpstreamLimiter limiter = owner.ownLimiter();
        if (limits.unlimited() && !limiter.pauses().any()) {
            return Permit.NOT_NEEDED;
        }
        SlotRequest request = new SlotRequest(limiter, call);
        WaitingCall waiting =
                new WaitingCall(limits, call.message(), call.priority(), call.isDeferred(), call.waitUntil(), request);
        notePerValue(call, waiting.demand());
        coordinator.execute(() -> limiter.enter(waiting));
        call.presence().onGone(() -> coordinator.execute(() -> limiter.leave(waiting)));
        return request.permit.future();
    }

    @Override
    public boolean accepts(Guard earlier) {
        return earlier instanceof RateLimitGuard other
                && other.owner == owner
                && other.limits.id().equals(limits.id())
                && (limits.unlimited() || !other.limits.unlimited());
    }

    private static void notePerValue(Call call, SlotDemand demand) {
        for (SlotDemand.Cost cost : demand.costs()) {
            LogRef log = cost.log();
            if (log.scope().keyed()) {
                call.trace().countedUnder(log.key().substring(log.scope().name().length() + 1));
                return;
            }
        }
    }

    /** Brings the limiter's decision from the coordinator back to the call's context. */
    private final class SlotRequest implements WaitingCall.Listener {
        private final UpstreamLimiter limiter;
        private final Call call;
        private final long askedAt = coordinator.millis();
        private final Promise<Permit> permit = Promise.promise();

        SlotRequest(UpstreamLimiter limiter, Call call) {
            this.limiter = limiter;
            this.call = call;
        }

        @Override
        public void granted(GrantedSlot slot) {
            call.context().runOnContext(ignored -> {
                stopWaiting();
                permit.complete(new SlotPermit(
                        limiter, slot, coordinator, call.context().owner()));
            });
        }

        @Override
        public void refused(Refusal refusal) {
            meters.refused(refusal.limit());
            call.context().runOnContext(ignored -> {
                stopWaiting();
                permit.fail(refusal);
            });
        }

        private void stopWaiting() {
            call.presence().onGone(null);
            call.trace().waited(coordinator.millis() - askedAt);
        }
    }
}
