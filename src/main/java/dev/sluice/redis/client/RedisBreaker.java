package dev.sluice.redis.client;

import dev.sluice.core.Loop;
import io.smallrye.faulttolerance.api.CircuitBreakerState;
import io.smallrye.faulttolerance.core.Completer;
import io.smallrye.faulttolerance.core.FaultToleranceContext;
import io.smallrye.faulttolerance.core.Invocation;
import io.smallrye.faulttolerance.core.circuit.breaker.CircuitBreaker;
import io.smallrye.faulttolerance.core.circuit.breaker.CircuitBreakerEvents.StateTransition;
import io.smallrye.faulttolerance.core.stopwatch.RunningStopwatch;
import io.smallrye.faulttolerance.core.timer.Timer;
import io.smallrye.faulttolerance.core.timer.TimerTask;
import io.vertx.core.Future;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * SmallRye Fault Tolerance's circuit breaker, driven by a loop's clock. A {@code Guard} would change state on its own
 * timer thread, and only the coordinator may touch a link's state.
 */
final class RedisBreaker {
    /** This many commands in a row must succeed to close it. */
    static final int PROBES = 3;

    private final Loop loop;
    private final CircuitBreaker<Boolean> circuit;
    private final Consumer<StateTransition> onTransition;
    private volatile CircuitBreakerState state = CircuitBreakerState.CLOSED;
    private Runnable halfOpen = () -> {};

    RedisBreaker(Loop loop, LinkSettings settings, Consumer<CircuitBreakerState> onChange) {
        this.loop = loop;
        this.circuit = new CircuitBreaker<>(
                Invocation.invocation(),
                "Redis",
                failure -> false,
                settings.openForMillis(),
                settings.calls(),
                settings.failureRatio(),
                PROBES,
                this::stopwatch,
                new LoopTimer());
        this.onTransition = transition -> {
            state = transition.targetState;
            loop.execute(() -> onChange.accept(transition.targetState));
        };
    }

    CircuitBreakerState state() {
        return state;
    }

    /** Counts how {@code work} ends, unless the state has changed by then. */
    void count(Future<?> work, Predicate<Throwable> isFailure) {
        Completer<Boolean> outcome = Completer.create();
        var context = new FaultToleranceContext<>(outcome::future, true);
        context.registerEventHandler(StateTransition.class, onTransition);
        circuit.apply(context);
        work.onComplete(result -> {
            if (result.failed() && isFailure.test(result.cause())) {
                outcome.completeWithError(result.cause());
            } else {
                outcome.complete(true);
            }
        });
    }

    /** Turns half-open now, if it is open. */
    void stopWaiting() {
        halfOpen.run();
    }

    private RunningStopwatch stopwatch() {
        long start = loop.millis();
        return () -> loop.millis() - start;
    }

    /** The breaker's only task is to turn half-open, which does nothing once the state has moved on. */
    private final class LoopTimer implements Timer, TimerTask {
        @Override
        public TimerTask schedule(long delayMillis, Runnable task) {
            halfOpen = task;
            loop.schedule(delayMillis, task);
            return this;
        }

        @Override
        public TimerTask schedule(long delayMillis, Runnable task, Executor executor) {
            return schedule(delayMillis, () -> executor.execute(task));
        }

        @Override
        public boolean isDone() {
            return state != CircuitBreakerState.OPEN;
        }

        @Override
        public boolean cancel() {
            return false;
        }

        @Override
        public int getId() {
            return 0;
        }

        @Override
        public int countScheduledTasks() {
            return isDone() ? 0 : 1;
        }

        @Override
        public void shutdown() {}
    }
}
