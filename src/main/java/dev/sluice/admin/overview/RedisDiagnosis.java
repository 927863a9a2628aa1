package dev.sluice.admin.overview;

import dev.sluice.status.Finding;
import dev.sluice.status.RedisLinksStatus;
import dev.sluice.status.RedisStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What is wrong with Redis itself, as the asking replica sees it. */
final class RedisDiagnosis {

    private static final double SLOW_MILLIS = 25;
    private static final double NEARLY_FULL = 0.9;

    private final RedisLinksStatus links;
    private final TimeSeries series;
    private final List<Finding> findings = new ArrayList<>();

    RedisDiagnosis(RedisLinksStatus links, TimeSeries series) {
        this.links = links;
        this.series = series;
    }

    List<Finding> findings() {
        RedisStatus state = links.state();
        if (state.away()) {
            return List.of(
                    Finding.inSection(
                                    "redis",
                                    Finding.Severity.CRITICAL,
                                    "Redis is away, so this shows only one replica, and how full the limits are is unknown.")
                            .withCode("redis-away")
                            .withAdvice(
                                    "Bring Redis back, and do not restart replicas meanwhile: they hold what it may have lost."));
        }
        if (slow("state")) {
            add(
                    Finding.Severity.WARNING,
                    "redis-slow",
                    "Redis is slow: commands take " + Math.round(latency("state"))
                            + " ms, and limited and keyed calls wait for them.");
        }
        if (links.cache().away()) {
            add(
                    Finding.Severity.WARNING,
                    "cache-redis-away",
                    "The cache's Redis is away, so each replica caches on its own.");
        } else if (links.cache().full() && !links.oneServer()) {
            add(
                    Finding.Severity.WARNING,
                    "cache-redis-full",
                    "The cache's Redis is full, so each replica caches new answers on its own.");
        }
        memory(state);
        Stream.concat(state.denied().stream(), links.cache().denied().stream())
                .forEach(denied -> add(Finding.Severity.NOTE, "redis-denies", denied));
        return findings;
    }

    /** One word for what makes the cache's Redis miss more than it should. */
    Optional<String> cacheTrouble() {
        return Optional.ofNullable(
                links.cache().away() ? "away" : slow("cache") ? "slow" : evicting("cache") ? "evicting" : null);
    }

    private void memory(RedisStatus state) {
        double fullness = state.server() == null ? 0 : state.server().fullness();
        if (state.full()) {
            add(
                    Finding.Severity.CRITICAL,
                    "redis-full",
                    "Redis is full: it has reached its maxmemory and refuses writes (OOM)."
                            + " Calls with new keys are refused, while repeats are still replayed. Give it more memory.");
        } else if (evicting("state")) {
            add(
                    Finding.Severity.CRITICAL,
                    "redis-evicting",
                    "Redis is evicting keys, which may include payment records.");
        } else if (fullness >= NEARLY_FULL) {
            add(
                    Finding.Severity.WARNING,
                    "redis-nearly-full",
                    "Redis has used " + Phrases.percent(fullness) + " of its memory.");
        }
    }

    private boolean slow(String role) {
        return latency(role) >= SLOW_MILLIS;
    }

    private double latency(String role) {
        return series.mean(".redis/" + role + "-latency-us", FleetOverview.RECENT) / 1000;
    }

    private boolean evicting(String role) {
        return series.mean(".redis/" + role + "-evictions", FleetOverview.RECENT) > 0;
    }

    private void add(Finding.Severity severity, String code, String text) {
        findings.add(Finding.inSection("redis", severity, text).withCode(code));
    }
}
