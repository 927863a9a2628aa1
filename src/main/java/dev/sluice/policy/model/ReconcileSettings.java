package dev.sluice.policy.model;

import dev.sluice.policy.match.AnswerMatches;
import dev.sluice.policy.select.RequestTemplate;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A route's {@code idempotency.reconcile}: how Sluice settles an unknown outcome with the partner.
 *
 * @param request the {@code ask} or the {@code cancel}
 * @param upstream the upstream that {@code request} goes to; null for the route's own
 * @param giveUpAfter the policy's {@code for}
 */
public record ReconcileSettings(
        RequestTemplate request, @Nullable String upstream, Strategy strategy, Duration giveUpAfter) {

    /** What the request does, and how its answer is read. */
    public sealed interface Strategy {}

    /**
     * The request asks what became of the call.
     *
     * @param replay whether repeats get the answer that matched {@code executed}
     * @param notExecutedAfter how long after the write a question must be sent for {@code notExecuted} to count
     */
    public record Ask(AnswerMatches executed, boolean replay, AnswerMatches notExecuted, Duration notExecutedAfter)
            implements Strategy {}

    /** The request undoes the call. */
    public record Cancel(AnswerMatches cancelled) implements Strategy {}

    /** Whether an answer with this status settles nothing, whatever it matches: the partner may not have looked. */
    public static boolean isInconclusive(int status) {
        return status == 401 || status == 429 || status >= 500;
    }
}
