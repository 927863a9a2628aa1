package dev.sluice.admin;

import dev.sluice.call.Loop;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.json.JsonObject;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/**
 * This replica's last five minutes, sampled from its status at every full second, so that a console has charts from the
 * moment that it opens. On the coordinator.
 */
@Singleton
final class Recorder {
    static final int SECONDS = 300;

    private record Sample(long second, Map<String, Long> values) {}

    private final Loop loop;
    private final Supplier<JsonObject> status;
    private final ArrayDeque<Sample> samples = new ArrayDeque<>();
    private final Map<String, Long> counted = new HashMap<>();

    @Inject
    Recorder(Loop loop, Status status) {
        this(loop, status::now);
    }

    Recorder(Loop loop, Supplier<JsonObject> status) {
        this.loop = loop;
        this.status = status;
    }

    void start(@Observes StartupEvent started) {
        scheduleNext();
    }

    Series last(int seconds) {
        long to = samples.isEmpty()
                ? loop.epochMillis() / 1000 - 1
                : samples.getLast().second();
        int length = Math.min(seconds, samples.size());
        long from = to - length + 1;
        Map<String, long[]> values = new HashMap<>();
        samples.stream()
                .skip(samples.size() - length)
                .forEach(sample -> sample.values()
                        .forEach((name, value) -> values.computeIfAbsent(name, absent -> new long[length])[
                                (int) (sample.second() - from)] = value));
        return new Series(from, to, values);
    }

    private void scheduleNext() {
        loop.schedule(1005 - loop.epochMillis() % 1000, () -> {
            scheduleNext();
            sample(loop.epochMillis() / 1000 - 1);
        });
    }

    private void sample(long second) {
        long elapsed = samples.isEmpty() ? 1 : second - samples.getLast().second();
        if (elapsed == 0) {
            return;
        }
        if (elapsed < 0 || elapsed > SECONDS) {
            // The clock was set.
            samples.clear();
            elapsed = 1;
        }
        Map<String, Long> values = read(elapsed);
        for (long missed = elapsed - 1; missed >= 0; missed--) {
            samples.addLast(new Sample(second - missed, values));
        }
        while (samples.size() > SECONDS) {
            samples.removeFirst();
        }
    }

    /** Gauges as they are, and counters' rises spread over the seconds since the last sample. Zeros are left out. */
    private Map<String, Long> read(long elapsed) {
        Readings readings = Readings.of(new Node(status.get()));
        Map<String, Long> values = new HashMap<>();
        readings.gauges().forEach((name, value) -> values.put(name.intern(), value));
        readings.counters().forEach((name, total) -> {
            // Redis's counters are older than this process.
            long before = counted.getOrDefault(name, Readings.common(name) ? total : 0);
            values.put(name.intern(), (total - before) / elapsed);
        });
        counted.clear();
        counted.putAll(readings.counters());
        values.values().removeIf(value -> value <= 0);
        return Map.copyOf(values);
    }
}
