package dev.sluice.admin.overview;

import dev.sluice.status.LenientJson;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * Numbers by the second. A series that is missing is all zeros.
 *
 * @param from the first second, since 1970
 * @param to the last second; below {@code from} if there is none
 */
public record TimeSeries(long from, long to, Map<String, long[]> values) {

    static TimeSeries fromJson(LenientJson json) {
        return new TimeSeries(json.whole("from"), json.whole("to"), json.map("values", LenientJson::wholes));
    }

    /** All replicas together, up to the last second that each of them has finished. */
    static TimeSeries merge(List<TimeSeries> parts) {
        long newest = parts.stream().mapToLong(TimeSeries::to).max().orElse(0);
        // A replica that has fallen far behind must not hold back the view of the others.
        long to = parts.stream()
                .mapToLong(TimeSeries::to)
                .filter(end -> end > newest - 3)
                .min()
                .orElse(0);
        long from = Math.max(to - SeriesRecorder.SECONDS + 1, firstCommon(parts));
        TimeSeries all = new TimeSeries(from, to, new TreeMap<>());
        parts.forEach(all::add);
        return all;
    }

    long length() {
        return Math.max(0, to - from + 1);
    }

    boolean empty() {
        return to < from;
    }

    TimeSeries shifted(long seconds) {
        return new TimeSeries(from + seconds, to + seconds, values);
    }

    /** The mean of the last {@code seconds}. */
    double mean(String name, int seconds) {
        long[] numbers = values.getOrDefault(name, new long[0]);
        return Arrays.stream(numbers, Math.max(0, numbers.length - seconds), numbers.length)
                .average()
                .orElse(0);
    }

    /** The least of the last {@code seconds}, or 0 if there are fewer. */
    long least(String name, int seconds) {
        long[] numbers = values.getOrDefault(name, new long[0]);
        return numbers.length < seconds
                ? 0
                : Arrays.stream(numbers, numbers.length - seconds, numbers.length)
                        .min()
                        .orElse(0);
    }

    /** The sum of the last {@code seconds}. */
    long sum(String name, int seconds) {
        long[] numbers = values.getOrDefault(name, new long[0]);
        return Arrays.stream(numbers, Math.max(0, numbers.length - seconds), numbers.length)
                .sum();
    }

    /** The sums above zero of the series whose names start with {@code prefix}, by the rest of their names. */
    Map<String, Long> sums(String prefix, int seconds) {
        Map<String, Long> sums = new TreeMap<>();
        values.keySet().stream()
                .filter(name -> name.startsWith(prefix))
                .forEach(name -> sums.put(name.substring(prefix.length()), sum(name, seconds)));
        sums.values().removeIf(sum -> sum == 0);
        return sums;
    }

    TimeSeries without(Predicate<String> names) {
        Map<String, long[]> rest = new TreeMap<>(values);
        rest.keySet().removeIf(names);
        return new TimeSeries(from, to, rest);
    }

    JsonObject toJson() {
        JsonObject lists = new JsonObject();
        values.forEach((name, numbers) ->
                lists.put(name, new JsonArray(Arrays.stream(numbers).boxed().toList())));
        return JsonObject.of("from", from, "to", to, "values", lists);
    }

    // Replicas that answer on either side of a tick begin a second apart, and that first second would lack one of them.
    private static long firstCommon(List<TimeSeries> parts) {
        long oldest = parts.stream().mapToLong(TimeSeries::from).min().orElse(1);
        return parts.stream()
                .mapToLong(TimeSeries::from)
                .filter(start -> start < oldest + 3)
                .max()
                .orElse(1);
    }

    private void add(TimeSeries part) {
        part.values.forEach((name, numbers) -> {
            long[] all = values.computeIfAbsent(name, absent -> new long[(int) length()]);
            boolean common = StatusReadings.common(name);
            for (long second = Math.max(from, part.from); second <= Math.min(to, part.to); second++) {
                int at = (int) (second - from);
                int index = (int) (second - part.from);
                long number = index < numbers.length ? numbers[index] : 0;
                all[at] = common ? Math.max(all[at], number) : all[at] + number;
            }
        });
    }
}
