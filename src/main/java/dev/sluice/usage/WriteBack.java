package dev.sluice.usage;

import dev.sluice.call.Clock;
import dev.sluice.redis.Link;
import dev.sluice.redis.Script;
import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Brings Redis up to date with one tally. It sends totals under this process's name, never increments, so whenever it
 * is in doubt it can simply send them again. On the coordinator.
 */
final class WriteBack {
    private static final Script WRITE = Script.load("usage-write");
    private static final Script LIST = Script.load("usage-list");
    private static final int ROWS_PER_SCRIPT = 200;

    private final Tally tally;
    private final Link link;
    private final Clock clock;
    private final String process;
    private final List<String> keys;

    // What Redis has confirmed.
    private final Map<Row, List<Long>> rows = new HashMap<>();
    private final Map<Sketch, Integer> sketches = new HashMap<>();
    private Map<String, Long> entries = Map.of();
    private long generation;

    WriteBack(Tally tally, Link link, Clock clock, String process) {
        this.tally = tally;
        this.link = link;
        this.clock = clock;
        this.process = process;
        this.keys = new UsageKeys(tally.day, tally.upstream).all();
    }

    /** Sends what has changed. Not to be called again before it has ended. */
    Future<Void> flush() {
        if (generation != link.generation()) {
            generation = link.generation();
            doubtEverything();
        }
        List<Row> changed = tally.rows().stream()
                .filter(row -> !row.counts().equals(rows.get(row)))
                .toList();
        if (changed.isEmpty() && versions().equals(sketches)) {
            return Future.succeededFuture();
        }
        if (!rows.isEmpty()) {
            return write(changed);
        }
        return link.eval(LIST, List.of(UsageKeys.upstreams(tally.day)), List.of(secondsToKeep(), tally.upstream))
                .compose(listed -> write(changed));
    }

    /** Writes the rows in batches that are small enough not to hold up Redis. */
    private Future<Void> write(List<Row> changed) {
        List<Row> rest = changed.subList(Math.min(ROWS_PER_SCRIPT, changed.size()), changed.size());
        Map<Row, List<Long>> counts =
                changed.stream().limit(ROWS_PER_SCRIPT).collect(Collectors.toMap(row -> row, Row::counts));
        Map<String, Long> hottest = tally.entries.hottest(Tally.HOTTEST);
        Map<Sketch, Integer> versions = versions();
        List<Object> arguments = List.of(
                secondsToKeep(),
                process,
                batch(counts, hottest),
                ifChanged(tally.perValues),
                ifChanged(tally.cacheKeys));
        return link.eval(WRITE, keys, arguments).compose(known -> {
            if (known.toInteger() == 0 && !rows.isEmpty()) {
                // Redis was emptied, or evicted the counts, while the connection held.
                doubtEverything();
                return flush();
            }
            rows.putAll(counts);
            sketches.putAll(versions);
            entries = hottest;
            return rest.isEmpty() ? Future.succeededFuture() : write(rest);
        });
    }

    private Map<Sketch, Integer> versions() {
        return Map.of(tally.perValues, tally.perValues.version(), tally.cacheKeys, tally.cacheKeys.version());
    }

    private String batch(Map<Row, List<Long>> changed, Map<String, Long> hottest) {
        JsonArray changedRows = new JsonArray();
        changed.forEach((row, counts) -> changedRows.add(
                JsonObject.of("route", row.route, "caller", row.caller, "counts", new JsonArray(counts))));
        JsonObject changedEntries = new JsonObject();
        hottest.forEach((name, hits) -> {
            if (!hits.equals(entries.get(name))) {
                changedEntries.put(name, hits);
            }
        });
        return JsonObject.of("rows", changedRows, "entries", changedEntries).encode();
    }

    private Object ifChanged(Sketch sketch) {
        return sketch.version() == sketches.getOrDefault(sketch, 0) ? "" : sketch.encode();
    }

    private long secondsToKeep() {
        long end = Duration.ofDays(tally.day.toEpochDay() + 1 + Usage.KEPT_DAYS).toSeconds();
        return Math.max(1, end - clock.epochMillis() / 1000);
    }

    private void doubtEverything() {
        rows.clear();
        sketches.clear();
        entries = Map.of();
    }
}
