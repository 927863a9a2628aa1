package dev.sluice.policy;

import dev.sluice.call.Priority;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rules for some of an upstream's calls, with the upstream's settings filled in.
 *
 * @param name the route's identity in metrics and stored state; {@code unmatched} for the fallback
 * @param match the methods and path, as a {@code match} key gives them
 * @param limits on top of the upstream's
 * @param breaker null for {@code off}
 */
public record Route(
        String name,
        RouteMatch match,
        List<Limit> limits,
        int cost,
        Priority priority,
        Duration maxWait,
        Duration timeout,
        int retries,
        @Nullable Breaker breaker,
        @Nullable Caching cache,
        List<Template> invalidates,
        boolean writeThrough,
        @Nullable Idempotency idempotency,
        @Nullable Template oneAtATime) {}
