package dev.sluice.policy.model;

import dev.sluice.policy.select.Selector;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code limits}.
 *
 * @param zone the calendar of a fixed window; null for a sliding one
 * @param cost null if a call costs what its route does
 */
public record Limit(
        Rate rate,
        @Nullable Selector per,
        @Nullable ZoneId zone,
        boolean spread,
        boolean shadow,
        @Nullable LimitCost cost) {}
