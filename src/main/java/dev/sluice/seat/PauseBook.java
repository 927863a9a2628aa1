package dev.sluice.seat;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * An upstream's pauses, in Redis's time. Books merge in any order, so a replica that was cut off can add its own.
 *
 * @param resumedAt pauses that began before this are void
 */
public record PauseBook(Map<String, Pause> pauses, long resumedAt) {
    static final PauseBook EMPTY = new PauseBook(Map.of(), 0);
    static final String WHOLE_UPSTREAM = "*";
    static final int MAX_KEYS = 1024;

    public record Pause(long at, long until) {
        Pause longer(Pause other) {
            return other.until > until || (other.until == until && other.at > at) ? other : this;
        }
    }

    /** Both books' pauses that still hold. More keys than fit pause the whole upstream until the extra ones end. */
    PauseBook merge(PauseBook other, long now) {
        if (pauses.isEmpty() && other.pauses.isEmpty()) {
            return resumedAt >= other.resumedAt ? this : other;
        }
        long resumed = Math.max(resumedAt, other.resumedAt);
        Map<String, Pause> all = new HashMap<>();
        Stream.concat(pauses.entrySet().stream(), other.pauses.entrySet().stream())
                .filter(entry -> entry.getValue().at > resumed && entry.getValue().until > now)
                .forEach(entry -> all.merge(entry.getKey(), entry.getValue(), Pause::longer));
        if (all.size() > MAX_KEYS) {
            List<String> soonest = all.keySet().stream()
                    .filter(key -> !key.equals(WHOLE_UPSTREAM))
                    .sorted(Comparator.comparingLong(key -> Objects.requireNonNull(all.get(key)).until))
                    .limit(all.size() - MAX_KEYS + 1L)
                    .toList();
            soonest.forEach(key -> all.merge(WHOLE_UPSTREAM, Objects.requireNonNull(all.remove(key)), Pause::longer));
        }
        return new PauseBook(Map.copyOf(all), resumed);
    }
}
