package dev.sluice.admin;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The numbers in one replica's status that the console draws, by the name of their series: {@code <upstream>/<what>}.
 *
 * @param counters only ever rise; their series is the rise in each second
 */
record Readings(Map<String, Long> counters, Map<String, Long> gauges) {
    private static final Pattern COMMON =
            Pattern.compile("\\.redis/.*|[^/]*/(limit:.*|paused|breaker)", Pattern.DOTALL);

    static Readings of(Node status) {
        Readings readings = new Readings(new HashMap<>(), new HashMap<>());
        status.at("upstreams").forEach((name, upstream) -> readings.add(name + "/", upstream));
        status.at("redis").forEach((role, redis) -> {
            long micros = redis.at("reachable").is(true)
                    ? Math.round(redis.at("latency-ms").number() * 1000)
                    : 0;
            readings.gauges.put(".redis/" + role + "-latency-us", micros);
            if (redis.at("evictions").present()) {
                readings.counters.put(
                        ".redis/" + role + "-evictions", redis.at("evictions").whole());
            }
        });
        return readings;
    }

    /** Whether all replicas measure the same thing, so that the highest reading counts instead of their sum. */
    static boolean common(String series) {
        return COMMON.matcher(series).matches();
    }

    /** Tells a limit apart from the upstream's others. */
    static String label(Node limit) {
        String route = limit.at("route").present() ? " on " + limit.at("route").text() : "";
        return limit.at("limit").text() + route;
    }

    static boolean anyBreaker(Node upstream, String state) {
        return upstream.at("breakers").items().stream()
                .anyMatch(breaker -> breaker.at("state").is(state));
    }

    private void add(String prefix, Node upstream) {
        Node traffic = upstream.at("traffic");
        for (String name : List.of("calls", "sent", "partner-errors", "waited-ms")) {
            counters.put(prefix + name, traffic.at(name).whole());
        }
        traffic.at("refused").forEach((code, count) -> counters.put(prefix + "refused:" + code, count.whole()));
        traffic.at("cache").forEach((result, count) -> counters.put(prefix + "cache:" + result, count.whole()));
        traffic.at("callers").forEach((caller, count) -> counters.put(prefix + "caller:" + caller, count.whole()));
        counters.put(
                prefix + "headroom-used", upstream.at("headroom").at("spent").whole());
        gauges.put(
                prefix + "headroom-allowed-per-hour",
                Math.round(upstream.at("headroom").at("share").number() * 3600));
        gauges.put(prefix + "queue", upstream.at("queue").at("waiting").whole());
        gauges.put(prefix + "paused", upstream.at("pause").present() ? 1L : 0L);
        gauges.put(prefix + "breaker", anyBreaker(upstream, "open") ? 1L : 0L);
        for (Node limit : upstream.at("limits").items()) {
            gauges.put(prefix + "limit:" + label(limit), limit.at("used").whole());
        }
    }
}
