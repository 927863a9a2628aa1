package dev.sluice.pipeline;

import dev.sluice.core.Refusal;
import org.jspecify.annotations.Nullable;

/**
 * One attempt that got past its guards. Times are those of {@link dev.sluice.core.Clock#millis}.
 *
 * @param outcome {@code answered}, {@code not-sent} or {@code unknown}
 * @param status the partner's; 0 without an answer
 * @param failure why there is no answer
 */
public record AttemptTrace(
        long beganAt,
        long endedAt,
        String outcome,
        int status,
        @Nullable Refusal failure) {
    static AttemptTrace of(long beganAt, long endedAt, AttemptResult result) {
        if (result instanceof AttemptResult.Answered answered) {
            return new AttemptTrace(
                    beganAt, endedAt, "answered", answered.answer().status(), null);
        }
        String outcome = result instanceof AttemptResult.NotSent ? "not-sent" : "unknown";
        return new AttemptTrace(beganAt, endedAt, outcome, 0, ((AttemptResult.Failed) result).refusal());
    }
}
