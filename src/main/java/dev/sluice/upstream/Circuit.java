package dev.sluice.upstream;

import dev.sluice.call.Answer;
import dev.sluice.call.Call;
import dev.sluice.call.Clock;
import dev.sluice.call.Permit;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.call.Stage;
import dev.sluice.policy.Breaker;
import io.smallrye.faulttolerance.api.CircuitBreakerState;
import io.smallrye.faulttolerance.api.TypedGuard;
import io.smallrye.mutiny.Uni;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One breaker, shared by all event loops.
 *
 * <p>The guard keeps the window and moves between the states, but is told of an attempt only after it has ended, and
 * only if it says something of the partner: a guard counts whatever it skips as a success, so a probe that a limit
 * refused would close it. Calls are therefore let in here, by the state that the guard last announced.
 */
final class Circuit {
    /** A stay in one state. An attempt counts only in the stay that let it in. */
    private static final class Stay {
        final CircuitBreakerState state;
        final long since = Clock.SYSTEM.millis();
        final AtomicBoolean probing = new AtomicBoolean();
        volatile int successesInARow;

        Stay(CircuitBreakerState state) {
            this.state = state;
        }
    }

    private final Breaker settings;
    private final Consumer<CircuitBreakerState> listener;
    private volatile Stay stay = new Stay(CircuitBreakerState.CLOSED);
    private @Nullable TypedGuard<Boolean> guard;
    private int unreportedSuccesses;

    Circuit(Breaker settings, Consumer<CircuitBreakerState> listener) {
        this.settings = settings;
        this.listener = listener;
    }

    CircuitBreakerState state() {
        return stay.state;
    }

    Uni<Answer> call(Call call, Stage next) {
        Stay entered = stay;
        boolean probe = entered.state == CircuitBreakerState.HALF_OPEN;
        if (entered.state == CircuitBreakerState.OPEN || (probe && !entered.probing.compareAndSet(false, true))) {
            return Uni.createFrom().failure(refusal());
        }
        // A call that is still queued when the breaker opens is not sent either.
        return next.call(call.needing(() -> admits(entered))).onItemOrFailure().transformToUni((answer, failure) -> {
            boolean shutOut = failure instanceof Permit.Lapsed && stay != entered;
            if (failure == null) {
                record(entered, !Failures.isFailure(answer.status()));
            } else if (!Failures.isStale(failure) && Failures.isPartners(failure)) {
                record(entered, false);
            } else if (probe) {
                entered.probing.set(false);
            }
            return failure == null
                    ? Uni.createFrom().item(answer)
                    : Uni.createFrom().failure(shutOut ? refusal() : failure);
        });
    }

    private boolean admits(Stay entered) {
        Stay now = stay;
        return now == entered || now.state == CircuitBreakerState.CLOSED;
    }

    private void record(Stay entered, boolean succeeded) {
        // One more success changes nothing in a window that is full of them, so a healthy partner costs no lock.
        if (!succeeded || entered.successesInARow < settings.calls()) {
            report(entered, succeeded);
        }
    }

    private synchronized void report(Stay entered, boolean succeeded) {
        if (entered != stay) {
            return;
        }
        entered.successesInARow = succeeded ? Math.min(settings.calls(), entered.successesInARow + 1) : 0;
        if (guard == null) {
            // Making a guard takes a while, so it waits for the first failure.
            if (succeeded) {
                unreportedSuccesses = entered.successesInARow;
                return;
            }
            guard = newGuard();
            for (int i = 0; i < unreportedSuccesses; i++) {
                guard.get(() -> true);
            }
        }
        tell(guard, succeeded);
    }

    private static void tell(TypedGuard<Boolean> guard, boolean succeeded) {
        try {
            guard.get(() -> {
                if (!succeeded) {
                    throw Failures.broke();
                }
                return true;
            });
        } catch (Refusal counted) {
            // The guard throws on what it has counted.
        }
    }

    private TypedGuard<Boolean> newGuard() {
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
        stay = new Stay(state);
        listener.accept(state);
    }

    private Refusal refusal() {
        Stay now = stay;
        long left = now.state == CircuitBreakerState.OPEN
                ? now.since + settings.openFor().toMillis() - Clock.SYSTEM.millis()
                : 0;
        return new Refusal(
                Problem.CIRCUIT_OPEN, "Too many recent calls to the partner have failed.", Math.max(1, left));
    }
}
