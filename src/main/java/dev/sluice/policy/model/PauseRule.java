package dev.sluice.policy.model;

import dev.sluice.policy.match.AnswerMatch;
import dev.sluice.policy.select.Selector;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code pause-on}.
 *
 * @param per pauses only the calls with the same value
 * @param routeOnly pauses only the route that saw the answer
 * @param length the policy's {@code for}; zero pauses nothing
 */
public record PauseRule(
        AnswerMatch match,
        @Nullable Selector per,
        boolean routeOnly,
        @Nullable String untilHeader,
        Duration length) {}
