package dev.sluice.policy;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code pause-on}.
 *
 * @param headerValue null if the header only has to be there
 * @param per pauses only the calls with the same value
 * @param length the policy's {@code for}
 */
public record PauseRule(
        int status,
        @Nullable String headerName,
        @Nullable String headerValue,
        @Nullable String body,
        @Nullable Selector per,
        @Nullable String untilHeader,
        Duration length) {}
