package dev.sluice.policy.model;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A route's {@code deferred}.
 *
 * @param within for how long after its acceptance a call may be sent
 * @param max how many calls of the route may wait
 */
public record DeferredSettings(
        Duration within, int max, @Nullable CallbackSettings callback) {}
