package dev.sluice.telemetry.usage;

import dev.sluice.redis.RedisKeys;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.Stream;

/** Where Redis keeps one upstream's usage on one day. */
record UsageKeys(LocalDate day, String upstream) {

    /** The set of upstreams that have usage on that day. */
    static String upstreams(LocalDate day) {
        return RedisKeys.global("usage:" + day);
    }

    String of(String part) {
        return RedisKeys.of(upstream, "usage:" + day + ":" + part);
    }

    /** In the order that {@code usage-write.lua} expects. */
    List<String> all() {
        return Stream.of("counts", "callers", "routes", "entries", "per-values", "cache-keys", "scratch")
                .map(this::of)
                .toList();
    }
}
