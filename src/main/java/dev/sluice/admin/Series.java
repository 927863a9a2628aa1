package dev.sluice.admin;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Numbers by the second. A series that is missing is all zeros.
 *
 * @param from the first second, since 1970
 * @param to the last second; below {@code from} if there is none
 */
record Series(long from, long to, Map<String, long[]> values) {

    static Series parse(Node json) {
        Map<String, long[]> values = new HashMap<>();
        json.at("values")
                .forEach((name, numbers) -> values.put(
                        name, numbers.items().stream().mapToLong(Node::whole).toArray()));
        return new Series(json.at("from").whole(), json.at("to").whole(), values);
    }

    /** All replicas together, up to the last second that each of them has finished. */
    static Series merge(List<Series> parts) {
        long newest = parts.stream().mapToLong(Series::to).max().orElse(0);
        // A replica that has fallen far behind must not hold back the view of the others.
        long to = parts.stream()
                .mapToLong(Series::to)
                .filter(end -> end > newest - 3)
                .min()
                .orElse(0);
        long from = Math.max(to - Recorder.SECONDS + 1, firstCommon(parts));
        Series all = new Series(from, to, new TreeMap<>());
        parts.forEach(all::add);
        return all;
    }

    boolean empty() {
        return to < from;
    }

    Series shifted(long seconds) {
        return new Series(from + seconds, to + seconds, values);
    }

    /** The mean of the last {@code seconds}. */
    double mean(String name, int seconds) {
        long[] numbers = values.getOrDefault(name, new long[0]);
        return Arrays.stream(numbers, Math.max(0, numbers.length - seconds), numbers.length)
                .average()
                .orElse(0);
    }

    /** The means of the series whose names start with {@code prefix}, by the rest of their names. */
    Map<String, Double> means(String prefix, int seconds) {
        return values.keySet().stream()
                .filter(name -> name.startsWith(prefix))
                .collect(Collectors.toMap(name -> name.substring(prefix.length()), name -> mean(name, seconds)));
    }

    JsonObject json() {
        JsonObject lists = new JsonObject();
        values.forEach((name, numbers) ->
                lists.put(name, new JsonArray(Arrays.stream(numbers).boxed().toList())));
        return JsonObject.of("from", from, "to", to, "values", lists);
    }

    // Replicas that answer on either side of a tick begin a second apart, and that first second would lack one of them.
    private static long firstCommon(List<Series> parts) {
        long oldest = parts.stream().mapToLong(Series::from).min().orElse(1);
        return parts.stream()
                .mapToLong(Series::from)
                .filter(start -> start < oldest + 3)
                .max()
                .orElse(1);
    }

    private void add(Series part) {
        part.values.forEach((name, numbers) -> {
            long[] all = values.computeIfAbsent(name, absent -> new long[(int) Math.max(0, to - from + 1)]);
            boolean common = Readings.common(name);
            for (long second = Math.max(from, part.from); second <= Math.min(to, part.to); second++) {
                int at = (int) (second - from);
                long number = numbers[(int) (second - part.from)];
                all[at] = common ? Math.max(all[at], number) : all[at] + number;
            }
        });
    }
}
