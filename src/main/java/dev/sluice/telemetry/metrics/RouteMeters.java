package dev.sluice.telemetry.metrics;

import dev.sluice.core.Refusal;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** One route's meters. Each is made by the first call that needs it, and never looked up in the registry again. */
public final class RouteMeters {
    private static final int STATUS_CLASSES = 10;
    private static final Duration[] BUCKETS = LongStream.of(
                    1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 15_000, 60_000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    private final MeterRegistry registry;
    private final Tags tags;
    private final Set<Meter> made = ConcurrentHashMap.newKeySet();
    private final Map<String, AtomicReferenceArray<Counter>> callsByCaller = new ConcurrentHashMap<>();
    private final Map<Verdict, Counter> refusals = new ConcurrentHashMap<>();
    private volatile @Nullable Timers timers;

    private record Verdict(String error, String outcome) {}

    private record Timers(Timer duration, Timer queue) {}

    public RouteMeters(MeterRegistry registry, Tags tags) {
        this.registry = registry;
        this.tags = tags;
    }

    public void count(@Nullable String caller, int status, @Nullable Refusal refusal) {
        calls(caller == null ? "" : caller, status / 100).increment();
        if (refusal != null) {
            refusals(refusal).increment();
        }
    }

    public void time(long tookNanos, long waitedMillis) {
        Timers both = timers;
        if (both == null) {
            both = new Timers(
                    timer("sluice.call.duration", "Time from a call's arrival to the head of its answer"),
                    timer("sluice.queue.wait", "Time that a call spent waiting for a slot, a lock or an answer"));
            timers = both;
        }
        both.duration().record(tookNanos, TimeUnit.NANOSECONDS);
        both.queue().record(waitedMillis, TimeUnit.MILLISECONDS);
    }

    public void remove() {
        made.forEach(registry::remove);
    }

    private Counter calls(String caller, int statusClass) {
        var byClass = callsByCaller.computeIfAbsent(caller, name -> new AtomicReferenceArray<>(STATUS_CLASSES));
        if (byClass.get(statusClass) == null) {
            byClass.set(
                    statusClass,
                    counter("sluice.calls", "Calls answered", "caller", caller, "status", statusClass + "xx"));
        }
        return byClass.get(statusClass);
    }

    private Counter refusals(Refusal refusal) {
        return refusals.computeIfAbsent(
                new Verdict(refusal.problem().code(), refusal.outcome()),
                verdict -> counter(
                        "sluice.refusals",
                        "Calls that Sluice answered in the partner's place",
                        "error",
                        verdict.error(),
                        "outcome",
                        verdict.outcome()));
    }

    private Counter counter(String name, String description, String... more) {
        return keep(Counter.builder(name)
                .description(description)
                .tags(tags.and(more))
                .register(registry));
    }

    private Timer timer(String name, String description) {
        return keep(Timer.builder(name)
                .description(description)
                .tags(tags)
                .serviceLevelObjectives(BUCKETS)
                .register(registry));
    }

    private <M extends Meter> M keep(M meter) {
        made.add(meter);
        return meter;
    }
}
