package dev.sluice.admin.auth;

import dev.sluice.core.Clock;
import java.time.Duration;
import java.util.LinkedHashMap;
import org.jspecify.annotations.Nullable;

/** A small map for one thread, whose entries end a fixed time after their last put. When full it drops the oldest. */
final class ExpiringMap<V> {
    private static final int CAPACITY = 1000;

    private record Expiring<V>(V value, long until) {}

    private final Clock clock;
    private final long lifeMillis;
    private final LinkedHashMap<String, Expiring<V>> entries = new LinkedHashMap<>();

    ExpiringMap(Clock clock, Duration life) {
        this.clock = clock;
        this.lifeMillis = life.toMillis();
    }

    void put(String key, V value) {
        entries.remove(key);
        entries.put(key, new Expiring<>(value, clock.millis() + lifeMillis));
        if (entries.size() > CAPACITY) {
            entries.remove(entries.keySet().iterator().next());
        }
    }

    @Nullable
    V get(String key) {
        return alive(entries.get(key));
    }

    @Nullable
    V remove(String key) {
        return alive(entries.remove(key));
    }

    private @Nullable V alive(@Nullable Expiring<V> entry) {
        return entry != null && clock.millis() < entry.until() ? entry.value() : null;
    }
}
