package dev.sluice.telemetry.metrics;

import dev.sluice.core.Clock;
import dev.sluice.status.FailureStreak;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Counts one partner's failures in a row. Any thread may use it. */
final class StreakCounter {

    /** A healthy partner's answers are noted no more often than this, so that the event loops seldom write. */
    private static final long ANSWER_PRECISION_MILLIS = 50;

    private record StreakState(
            long count,
            String error,
            long failedAt,
            @Nullable Long answeredAt) {}

    private final Clock clock;
    private final AtomicReference<StreakState> state = new AtomicReference<>(new StreakState(0, "", 0, null));

    StreakCounter(Clock clock) {
        this.clock = clock;
    }

    void failed(String error) {
        long now = clock.millis();
        state.updateAndGet(before -> new StreakState(before.count + 1, error, now, before.answeredAt));
    }

    void answered() {
        long now = clock.millis();
        StreakState before = current();
        if (before.count > 0 || before.answeredAt == null || now - before.answeredAt > ANSWER_PRECISION_MILLIS) {
            state.set(new StreakState(0, "", 0, now));
        }
    }

    FailureStreak report() {
        StreakState last = current();
        long now = clock.millis();
        return new FailureStreak(
                last.count,
                last.error,
                last.count == 0 ? FailureStreak.NEVER : now - last.failedAt,
                last.answeredAt == null ? FailureStreak.NEVER : now - last.answeredAt);
    }

    private StreakState current() {
        return Objects.requireNonNull(state.get());
    }
}
