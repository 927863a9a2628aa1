package dev.sluice.ratelimit;

import dev.sluice.ratelimit.pause.Pauses;
import dev.sluice.ratelimit.rules.LimitScope;
import dev.sluice.ratelimit.rules.LimitWindow;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The limiter's meters. Those of a limit go when it leaves the policy. */
final class LimitMeters {
    private final Tags upstream;
    private final MeterRegistry registry;
    private final List<Meter> published = new ArrayList<>();
    private final Map<String, Counter> refusals = new HashMap<>();

    LimitMeters(String upstream, MeterRegistry registry) {
        this.upstream = Tags.of("upstream", upstream);
        this.registry = registry;
    }

    /** {@code limiter} is the upstream's own, and {@code used} that of its {@code limits-of}, or else the same. */
    void publish(UpstreamLimiter limiter, UpstreamLimiter used) {
        published.forEach(registry::remove);
        published.clear();
        Set<String> labels = new HashSet<>(Set.of("concurrency"));
        used.rules().scopes().forEach(scope -> scope.windows().forEach(window -> labels.add(window.label())));
        refusals.forEach((label, counter) -> {
            if (!labels.contains(label)) {
                registry.remove(counter);
            }
        });
        refusals.keySet().retainAll(labels);
        Pauses pauses = used.pauses();
        gauge(
                "sluice.queue.flows",
                "Callers or fair-per values that have calls waiting",
                upstream,
                limiter::queuedFlows);
        gauge("sluice.queue.waiting", "Calls that wait for a slot on this replica", upstream, limiter::queued);
        gauge(
                "sluice.upstream.paused",
                "1 while the whole upstream is paused",
                upstream,
                () -> pauses.remaining(Pauses.ALL) > 0 ? 1 : 0);
        gauge(
                "sluice.on.share",
                "1 while this replica has lost the shared limits",
                upstream,
                () -> limiter.seat().cutOff() ? 1 : 0);
        pauses().increment(0);
        limiter.rules()
                .scopes()
                .forEach(scope -> scope.windows().forEach(window -> publish(limiter.usage(), scope, window)));
    }

    void refused(@Nullable String limit) {
        if (limit != null) {
            refusals.compute(
                            limit,
                            (label, known) -> Counter.builder("sluice.limit.refusals")
                                    .description("Calls refused, by the limit that refused them")
                                    .tags(upstream.and("limit", label))
                                    .register(registry))
                    .increment();
        }
    }

    void paused() {
        pauses().increment();
    }

    private Counter pauses() {
        return Counter.builder("sluice.pauses")
                .description("Pauses begun on this replica")
                .tags(upstream)
                .register(registry);
    }

    private void publish(LimitUsage usage, LimitScope scope, LimitWindow window) {
        Tags tags = upstream.and("route", Objects.requireNonNullElse(scope.route(), ""), "limit", window.label());
        LimitUsage.Level level = usage.level(scope, window);
        gauge(
                "sluice.limit.used",
                "Slots spent in the window, over all replicas",
                tags,
                () -> usage.used(level, window));
        gauge("sluice.limit.allowed", "Slots that the window holds", tags, window::count);
        if (window.shadow()) {
            published.add(FunctionCounter.builder("sluice.limit.shadowed", level, LimitUsage.Level::shadowed)
                    .description("Slots that a shadow limit would have held back")
                    .tags(tags)
                    .register(registry));
        }
    }

    private void gauge(String name, String description, Tags tags, Supplier<Number> value) {
        published.add(
                Gauge.builder(name, value).description(description).tags(tags).register(registry));
    }
}
