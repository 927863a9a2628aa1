package dev.sluice.admin.overview;

import dev.sluice.core.Loop;
import dev.sluice.status.ReplicaStatus;
import io.quarkus.runtime.StartupEvent;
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
public final class SeriesRecorder {
    public static final int SECONDS = 300;

    private record Sample(long second, Map<String, Long> values) {}

    private final Loop loop;
    private final Supplier<ReplicaStatus> status;
    private final ArrayDeque<Sample> samples = new ArrayDeque<>();
    private final Map<String, Long> counted = new HashMap<>();

    @Inject
    SeriesRecorder(Loop loop, StatusCollector status) {
        this(loop, status::now);
    }

    SeriesRecorder(Loop loop, Supplier<ReplicaStatus> status) {
        this.loop = loop;
        this.status = status;
    }

    void start(@Observes StartupEvent started) {
        scheduleNext();
    }

    TimeSeries last(int seconds) {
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
        return new TimeSeries(from, to, values);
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
            // The system clock has jumped.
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
        StatusReadings readings = StatusReadings.of(status.get());
        Map<String, Long> values = new HashMap<>();
        readings.gauges().forEach((name, value) -> values.put(name.intern(), value));
        readings.counters().forEach((name, total) -> {
            // Redis counted before this process started, so its first reading is no rise.
            long before = counted.computeIfAbsent(name, first -> StatusReadings.common(first) ? total : 0);
            values.put(name.intern(), (total - before) / elapsed);
            // What does not divide evenly counts toward the next second, so that no call is lost.
            counted.put(name, total - (total - before) % elapsed);
        });
        counted.keySet().retainAll(readings.counters().keySet());
        values.values().removeIf(value -> value <= 0);
        return Map.copyOf(values);
    }
}
