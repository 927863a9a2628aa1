package dev.sluice.policy.model;

import dev.sluice.core.Priority;
import dev.sluice.policy.select.Template;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The rules for some of an upstream's calls, with the upstream's settings filled in.
 *
 * @param name the route's identity in metrics and stored state; {@code unmatched} for the fallback
 * @param match the methods and path, as a {@code match} key gives them
 * @param callers those that may use it; null for all that may use the upstream
 * @param limits on top of the upstream's
 * @param breaker null for {@code off}
 */
public record Route(
        String name,
        RouteMatch match,
        @Nullable Set<String> callers,
        List<Limit> limits,
        int cost,
        Priority priority,
        Duration maxWait,
        Duration timeout,
        int retries,
        @Nullable BreakerSettings breaker,
        @Nullable CacheSettings cache,
        List<Template> invalidates,
        boolean writeThrough,
        @Nullable IdempotencySettings idempotency,
        @Nullable DeferredSettings deferred,
        @Nullable Template oneAtATime) {}
