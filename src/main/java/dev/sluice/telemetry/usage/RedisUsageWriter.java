package dev.sluice.telemetry.usage;

import dev.sluice.core.Clock;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisLink;
import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Copies one {@link DailyUsage} to Redis. It sends totals under this process's name, never increments, so it can send
 * them again whenever it does not know whether they arrived. On the coordinator.
 */
final class RedisUsageWriter {
    private static final LuaScript WRITE = LuaScript.load("usage-write");
    private static final LuaScript LIST = LuaScript.load("usage-list");
    private static final int ROWS_PER_SCRIPT = 200;

    private final DailyUsage usage;
    private final RedisLink link;
    private final Clock clock;
    private final String process;
    private final List<String> keys;

    // What Redis has confirmed.
    private final Map<UsageRow, List<Long>> rows = new HashMap<>();
    private final Map<HyperLogLog, Integer> sketches = new HashMap<>();
    private Map<String, Long> entries = Map.of();
    private long generation;

    RedisUsageWriter(DailyUsage usage, RedisLink link, Clock clock, String process) {
        this.usage = usage;
        this.link = link;
        this.clock = clock;
        this.process = process;
        this.keys = new UsageKeys(usage.day, usage.upstream).all();
    }

    /** Sends what has changed. Not to be called again before it has ended. */
    Future<Void> flush() {
        if (generation != link.generation()) {
            generation = link.generation();
            forgetConfirmed();
        }
        List<UsageRow> changed = usage.rows().stream()
                .filter(row -> !row.counts().equals(rows.get(row)))
                .toList();
        if (changed.isEmpty() && versions().equals(sketches)) {
            return Future.succeededFuture();
        }
        if (!rows.isEmpty()) {
            return write(changed);
        }
        return link.eval(LIST, List.of(UsageKeys.upstreams(usage.day)), List.of(secondsToKeep(), usage.upstream))
                .compose(listed -> write(changed));
    }

    /** Writes the rows in batches that are small enough not to hold up Redis. */
    private Future<Void> write(List<UsageRow> changed) {
        List<UsageRow> rest = changed.subList(Math.min(ROWS_PER_SCRIPT, changed.size()), changed.size());
        Map<UsageRow, List<Long>> counts =
                changed.stream().limit(ROWS_PER_SCRIPT).collect(Collectors.toMap(row -> row, UsageRow::counts));
        Map<String, Long> hottest = usage.entries.hottest(DailyUsage.HOTTEST);
        Map<HyperLogLog, Integer> versions = versions();
        List<Object> arguments = List.of(
                secondsToKeep(),
                process,
                batch(counts, hottest),
                ifChanged(usage.perValues),
                ifChanged(usage.cacheKeys));
        return link.eval(WRITE, keys, arguments).compose(known -> {
            if (known.toInteger() == 0 && !rows.isEmpty()) {
                // Redis was emptied, or evicted the counts, while the connection held.
                forgetConfirmed();
                return flush();
            }
            rows.putAll(counts);
            sketches.putAll(versions);
            entries = hottest;
            return rest.isEmpty() ? Future.succeededFuture() : write(rest);
        });
    }

    private Map<HyperLogLog, Integer> versions() {
        return Map.of(usage.perValues, usage.perValues.version(), usage.cacheKeys, usage.cacheKeys.version());
    }

    private String batch(Map<UsageRow, List<Long>> changed, Map<String, Long> hottest) {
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

    private Object ifChanged(HyperLogLog sketch) {
        return sketch.version() == sketches.getOrDefault(sketch, 0) ? "" : sketch.encode();
    }

    private long secondsToKeep() {
        long end = Duration.ofDays(usage.day.toEpochDay() + 1 + UsageService.KEPT_DAYS)
                .toSeconds();
        return Math.max(1, end - clock.epochMillis() / 1000);
    }

    private void forgetConfirmed() {
        rows.clear();
        sketches.clear();
        entries = Map.of();
    }
}
