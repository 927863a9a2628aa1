package dev.sluice.telemetry.usage;

import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Hits by cache entry, in bounded memory. While the table is full, new entries are not counted until {@link #trim} drops
 * the less used half. So a count may be too low but is never too high, and a much used entry is soon tracked.
 */
final class HotEntries {
    static final int CAPACITY = 2048;

    private record HitCounter(String route, AtomicLong hits) {}

    private record EntryHits(String key, String route, long hits) {}

    private final ConcurrentHashMap<String, HitCounter> entries = new ConcurrentHashMap<>();

    /** Any thread may call it. */
    void hit(String route, String key) {
        HitCounter entry = entries.get(key);
        if (entry == null && entries.size() < CAPACITY) {
            entry = entries.computeIfAbsent(key, absent -> new HitCounter(route, new AtomicLong()));
        }
        if (entry != null) {
            entry.hits().incrementAndGet();
        }
    }

    /** Drops all but the {@code keep} hottest. */
    void trim(int keep) {
        if (entries.size() > keep) {
            ranked().skip(keep).forEach(cold -> entries.remove(cold.key()));
        }
    }

    /** Hits by name, which is the entry's hash, a space and its route. */
    Map<String, Long> hottest(int count) {
        return ranked().limit(count).collect(Collectors.toMap(hot -> hot.key() + " " + hot.route(), EntryHits::hits));
    }

    private Stream<EntryHits> ranked() {
        return entries.entrySet().stream()
                .map(e -> new EntryHits(
                        e.getKey(), e.getValue().route(), e.getValue().hits().get()))
                .sorted(Comparator.comparingLong(EntryHits::hits).reversed());
    }
}
