package dev.sluice.resilience;

import dev.sluice.core.Clock;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.Permit;
import dev.sluice.policy.model.BreakerSettings;
import io.smallrye.faulttolerance.api.CircuitBreakerState;
import io.smallrye.faulttolerance.api.TypedGuard;
import io.vertx.core.Future;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One breaker, shared by all event loops.
 *
 * <p>SmallRye's breaker keeps the window and moves between the states, but is told of an attempt only after it has
 * ended, and only if it says something of the partner: SmallRye counts whatever it skips as a success, so a trial call
 * that a limit refused would close it. Calls are therefore admitted here, by the state that it last announced.
 */
final class PartnerBreaker implements Guard {
    /** The time spent in one state. An attempt counts only in the period that admitted it. */
    private final class StatePeriod implements Permit {
        final Future<Permit> permit = Future.succeededFuture(this);
        final CircuitBreakerState state;
        final long since = Clock.SYSTEM.millis();
        final AtomicBoolean trialUnderWay = new AtomicBoolean();
        volatile int successesInARow;

        StatePeriod(CircuitBreakerState state) {
            this.state = state;
        }

        /** A call that is still queued when the breaker opens is not sent either. */
        @Override
        public boolean confirm() {
            StatePeriod now = period;
            return now == this || now.state == CircuitBreakerState.CLOSED;
        }

        @Override
        public Future<Void> onResult(AttemptResult result) {
            if (result instanceof AttemptResult.Answered answered) {
                record(this, !answered.isGatewayError());
            } else if (((AttemptResult.Failed) result).kind().isPartnerFault()) {
                record(this, false);
            } else {
                trialUnderWay.set(false);
            }
            return DONE;
        }
    }

    private final BreakerSettings settings;
    private final Consumer<CircuitBreakerState> listener;
    private volatile StatePeriod period = new StatePeriod(CircuitBreakerState.CLOSED);
    private @Nullable TypedGuard<Boolean> breaker;
    private int unreportedSuccesses;

    PartnerBreaker(BreakerSettings settings, Consumer<CircuitBreakerState> listener) {
        this.settings = settings;
        this.listener = listener;
    }

    CircuitBreakerState state() {
        return period.state;
    }

    @Override
    public Future<Permit> acquire(Call call) {
        StatePeriod entered = period;
        boolean trial = entered.state == CircuitBreakerState.HALF_OPEN;
        if (entered.state == CircuitBreakerState.OPEN || (trial && !entered.trialUnderWay.compareAndSet(false, true))) {
            return Future.failedFuture(refusal());
        }
        return entered.permit;
    }

    private void record(StatePeriod entered, boolean succeeded) {
        // One more success changes nothing in a window that is full of them, so a healthy partner costs no lock.
        if (!succeeded || entered.successesInARow < settings.calls()) {
            report(entered, succeeded);
        }
    }

    private synchronized void report(StatePeriod entered, boolean succeeded) {
        if (entered != period) {
            return;
        }
        entered.successesInARow = succeeded ? Math.min(settings.calls(), entered.successesInARow + 1) : 0;
        if (breaker == null) {
            // Making a breaker takes a while, so it waits for the first failure.
            if (succeeded) {
                unreportedSuccesses = entered.successesInARow;
                return;
            }
            breaker = newBreaker();
            for (int i = 0; i < unreportedSuccesses; i++) {
                breaker.get(() -> true);
            }
        }
        tell(breaker, succeeded);
    }

    private static void tell(TypedGuard<Boolean> breaker, boolean succeeded) {
        try {
            breaker.get(() -> {
                if (!succeeded) {
                    throw new Refusal(Problem.UPSTREAM_BROKE, "A failure for the breaker to count.");
                }
                return true;
            });
        } catch (Refusal counted) {
            // The breaker throws on what it has counted.
        }
    }

    private TypedGuard<Boolean> newBreaker() {
        return TypedGuard.create(Boolean.class)
                .withCircuitBreaker()
                .requestVolumeThreshold(settings.calls())
                .failureRatio(settings.failureRatio())
                .delay(settings.openFor().toMillis(), ChronoUnit.MILLIS)
                .successThreshold(1)
                .onStateChange(this::enter)
                .done()
                .build();
    }

    private synchronized void enter(CircuitBreakerState state) {
        period = new StatePeriod(state);
        listener.accept(state);
    }

    private Refusal refusal() {
        StatePeriod now = period;
        long left = now.state == CircuitBreakerState.OPEN
                ? now.since + settings.openFor().toMillis() - Clock.SYSTEM.millis()
                : 0;
        return new Refusal(
                Problem.CIRCUIT_OPEN, "Too many recent calls to the partner have failed.", Math.max(1, left));
    }
}
