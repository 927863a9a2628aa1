package dev.sluice.limit;

import dev.sluice.seat.Pauses;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

/** The limiter's meters. Those of a limit or upstream go when it leaves the policy. */
final class LimitMeters {
    private final MeterRegistry registry;
    private final List<Meter> published = new ArrayList<>();

    LimitMeters(MeterRegistry registry) {
        this.registry = registry;
    }

    void publish(Map<String, Gate> gates) {
        published.forEach(registry::remove);
        published.clear();
        gates.forEach((name, gate) -> {
            Tags upstream = Tags.of("upstream", name);
            Pauses pauses = gate.seat().pauses();
            gauge("sluice.queue.waiting", "Calls that wait for a slot on this replica", upstream, gate::queued);
            gauge(
                    "sluice.upstream.paused",
                    "1 while the whole upstream is paused",
                    upstream,
                    () -> pauses.remaining(Pauses.ALL) > 0 ? 1 : 0);
            gauge(
                    "sluice.on.share",
                    "1 while this replica has lost the shared limits",
                    upstream,
                    () -> gate.seat().cutOff() ? 1 : 0);
            pauses(name).increment(0);
            gate.rules()
                    .scopes()
                    .forEach(
                            scope -> scope.windows().forEach(window -> publish(gate.usage(), scope, window, upstream)));
        });
    }

    void paused(String upstream) {
        pauses(upstream).increment();
    }

    private Counter pauses(String upstream) {
        return Counter.builder("sluice.pauses")
                .description("Pauses begun on this replica")
                .tag("upstream", upstream)
                .register(registry);
    }

    private void publish(Usage usage, Scope scope, Window window, Tags upstream) {
        Tags tags = upstream.and(
                "route", Objects.requireNonNullElse(scope.route(), ""), "limit", LimitReport.label(window));
        Usage.Level level = usage.level(scope, window);
        gauge(
                "sluice.limit.used",
                "Slots spent in the window, over all replicas",
                tags,
                () -> usage.used(level, window));
        gauge("sluice.limit.allowed", "Slots that the window holds", tags, window::count);
        if (window.shadow()) {
            published.add(FunctionCounter.builder("sluice.limit.shadowed", level, Usage.Level::shadowed)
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
