package dev.sluice.policy;

import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code limits}.
 *
 * @param zone the calendar of a fixed window; null for a sliding one
 */
public record Limit(
        Rate rate, @Nullable Selector per, @Nullable ZoneId zone, boolean spread, boolean shadow) {}
