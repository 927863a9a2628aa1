package dev.sluice.core;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Remembers what has been read from one request's body, so that a large one is parsed once, and off the event loop. */
public final class BodyReadings {
    /** For a small body, which is quicker to read again. */
    public static final BodyReadings NONE = new BodyReadings(null);

    private record Reading(@Nullable Object value, @Nullable Refusal refusal) {}

    private final @Nullable Map<Object, Reading> readings;

    public BodyReadings() {
        this(new ConcurrentHashMap<>());
    }

    private BodyReadings(@Nullable Map<Object, Reading> readings) {
        this.readings = readings;
    }

    /** What {@code reader} gives or throws. Equal keys must stand for the same reader. Any thread may ask. */
    public <T> @Nullable T read(Object key, Class<T> type, Supplier<@Nullable T> reader) {
        if (readings == null) {
            return reader.get();
        }
        Reading known = readings.get(key);
        if (known == null) {
            try {
                known = new Reading(reader.get(), null);
            } catch (Refusal unreadable) {
                known = new Reading(null, unreadable);
            }
            readings.put(key, known);
        }
        if (known.refusal() != null) {
            throw known.refusal();
        }
        return type.cast(known.value());
    }
}
