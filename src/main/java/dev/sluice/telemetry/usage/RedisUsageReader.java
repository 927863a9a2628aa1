package dev.sluice.telemetry.usage;

import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisLink;
import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/** Reads the usage of all replicas, in small commands one after another: slot grants share this connection. */
final class RedisUsageReader {
    private static final LuaScript RANKING = LuaScript.load("usage-ranking");
    private static final int SCAN = 500;

    private final RedisLink link;

    RedisUsageReader(RedisLink link) {
        this.link = link;
    }

    Future<List<UsageSummary>> read(List<LocalDate> days, Predicate<String> wanted) {
        List<UsageSummary> summaries = new ArrayList<>();
        return sequentially(
                        days,
                        day -> link.send(Request.cmd(Command.SMEMBERS, UsageKeys.upstreams(day)))
                                .compose(names -> sequentially(
                                        names.stream()
                                                .map(Response::toString)
                                                .filter(wanted)
                                                .toList(),
                                        upstream -> summary(new UsageKeys(day, upstream))
                                                .map(summaries::add))))
                .map(summaries);
    }

    private static <T> Future<Void> sequentially(List<T> items, Function<T, Future<?>> step) {
        Future<Void> all = Future.succeededFuture();
        for (T item : items) {
            all = all.compose(before -> step.apply(item).mapEmpty());
        }
        return all;
    }

    private Future<UsageSummary> summary(UsageKeys keys) {
        Future<Map<String, String>> fields = scan(keys.of("counts"), "0", new HashMap<>());
        Future<Map<String, Long>> callers = ranking(keys.of("callers"), -1);
        Future<Map<String, Long>> routes = ranking(keys.of("routes"), -1);
        Future<Map<String, Long>> entries = ranking(keys.of("entries"), DailyUsage.HOTTEST - 1);
        Future<Response> perValues = link.send(Request.cmd(Command.PFCOUNT, keys.of("per-values")));
        Future<Response> cacheKeys = link.send(Request.cmd(Command.PFCOUNT, keys.of("cache-keys")));
        return Future.all(fields, callers, routes, entries, perValues, cacheKeys)
                .map(all -> new UsageSummary(
                        keys.day(),
                        keys.upstream(),
                        rows(fields.result()),
                        callers.result(),
                        routes.result(),
                        entries.result(),
                        perValues.result().toLong(),
                        cacheKeys.result().toLong()));
    }

    private Future<Map<String, String>> scan(String key, String cursor, Map<String, String> fields) {
        return link.send(Request.cmd(Command.HSCAN, key, cursor, "MATCH", "\\[*", "COUNT", SCAN))
                .compose(reply -> {
                    Response pairs = reply.get(1);
                    for (int i = 0; i < pairs.size(); i += 2) {
                        fields.put(pairs.get(i).toString(), pairs.get(i + 1).toString());
                    }
                    String next = reply.get(0).toString();
                    return next.equals("0") ? Future.succeededFuture(fields) : scan(key, next, fields);
                });
    }

    /** Adds up the processes' totals, whose fields are {@code [process, route, caller]}. */
    private static Map<UsageSummary.RowKey, List<Long>> rows(Map<String, String> fields) {
        Map<UsageSummary.RowKey, List<Long>> rows = new HashMap<>();
        fields.forEach((field, value) -> {
            JsonArray name = new JsonArray(field);
            JsonArray counts = new JsonArray(value);
            List<Long> sums = rows.computeIfAbsent(
                    new UsageSummary.RowKey(name.getString(1), name.getString(2)),
                    absent -> new ArrayList<>(Collections.nCopies(UsageColumn.COUNT, 0L)));
            for (int i = 0; i < Math.min(UsageColumn.COUNT, counts.size()); i++) {
                sums.set(i, sums.get(i) + counts.getLong(i));
            }
        });
        return rows;
    }

    private Future<Map<String, Long>> ranking(String key, int last) {
        return link.eval(RANKING, List.of(key), List.of(last)).map(reply -> {
            Map<String, Long> scores = new HashMap<>();
            for (int i = 0; i < reply.size(); i += 2) {
                scores.put(reply.get(i).toString(), reply.get(i + 1).toLong());
            }
            return scores;
        });
    }
}
