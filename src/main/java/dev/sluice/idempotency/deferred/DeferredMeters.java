package dev.sluice.idempotency.deferred;

import dev.sluice.core.Clock;
import dev.sluice.core.Events;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.status.DeferredStatus;
import dev.sluice.status.DeferredStatus.RouteBacklog;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Turns what happens to one upstream's deferred calls into meters and events. On the coordinator. */
final class DeferredMeters {
    private static final long EVENT_GAP_MILLIS = 60_000;

    private final String upstream;
    private final Clock clock;
    private final MeterRegistry registry;
    private final Events events;
    private final Map<String, Counter> calls = new HashMap<>();
    private final Map<String, Long> quietUntil = new HashMap<>();

    DeferredMeters(String upstream, Clock clock, MeterRegistry registry, Events events) {
        this.upstream = upstream;
        this.clock = clock;
        this.registry = registry;
        this.events = events;
    }

    void register(Supplier<DeferredStatus> status) {
        Stream.of("accepted", "executed", "unknown", "expired").forEach(this::calls);
        Stream.of("delivered", "failed", "abandoned").forEach(this::callbacks);
        gauge(
                "sluice.deferred.waiting",
                "Deferred calls, of all replicas, that have not been sent",
                () -> status.get().waiting());
        gauge(
                "sluice.deferred.oldest.seconds",
                "How long the oldest of them has waited",
                () -> status.get().oldestSeconds());
        gauge(
                "sluice.deferred.done.in.seconds",
                "When the last of them should have been sent; NaN if nothing tells",
                () -> Objects.requireNonNullElse(status.get().doneInSeconds(), Double.NaN));
        gauge(
                "sluice.deferred.stranded",
                "Deferred calls that wait on a route which has left the policy",
                () -> status.get().routes().stream()
                        .filter(RouteBacklog::stranded)
                        .mapToLong(RouteBacklog::waiting)
                        .sum());
        gauge(
                "sluice.callbacks.waiting",
                "Results of deferred calls, of all replicas, that are yet to be posted",
                () -> status.get().callbacks());
    }

    void accepted() {
        calls("accepted").increment();
    }

    void sent(IdempotencyRecord ended) {
        ended(ended.phase().isUnknown() ? "unknown" : "executed");
    }

    void ended(String result) {
        calls(result).increment();
    }

    void expired(String route) {
        ended("expired");
        recordOnceAMinute("Deferred calls of the route " + route + " have expired unsent.");
    }

    void stranded(String route) {
        recordOnceAMinute(
                "Deferred calls of the route " + route + " are stranded: the policy has no keyed route for them.");
    }

    void upstreamRemoved(long waiting) {
        events.record(
                "deferred",
                upstream,
                "The upstream has left the policy with " + waiting
                        + " deferred calls stranded. They are sent only if it returns in time.");
    }

    void callbackDelivered() {
        callbacks("delivered").increment();
    }

    void callbackFailed(String route, String cause, boolean abandoned) {
        callbacks(abandoned ? "abandoned" : "failed").increment();
        recordOnceAMinute("Callbacks of the route " + route
                + (abandoned ? " were given up after a day: " : " fail, and are tried again: ") + cause);
    }

    private void recordOnceAMinute(String text) {
        quietUntil.values().removeIf(until -> until <= clock.millis());
        if (quietUntil.putIfAbsent(text, clock.millis() + EVENT_GAP_MILLIS) == null) {
            events.record("deferred", upstream, text);
        }
    }

    private void gauge(String name, String description, Supplier<Number> value) {
        Gauge.builder(name, value)
                .description(description)
                .tag("upstream", upstream)
                .register(registry);
    }

    private Counter calls(String result) {
        return calls.computeIfAbsent(
                result,
                ignored -> Counter.builder("sluice.deferred.calls")
                        .description("Deferred calls that this replica accepted or ended")
                        .tags("upstream", upstream, "result", result)
                        .register(registry));
    }

    private Counter callbacks(String result) {
        return Counter.builder("sluice.callbacks")
                .description("Tries to post the result of a deferred call")
                .tags("upstream", upstream, "result", result)
                .register(registry);
    }
}
