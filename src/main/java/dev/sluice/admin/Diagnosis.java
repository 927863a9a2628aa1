package dev.sluice.admin;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Says in plain words what an overview's signals mean together: the cause and what follows from it, worst first. */
final class Diagnosis {
    private static final double NEAR = 0.8;
    private static final double FAILING = 0.05;
    private static final double SLOW_MILLIS = 25;
    private static final double FULL_MEMORY = 0.9;

    private enum Severity {
        CRITICAL,
        WARNING,
        NOTE,
        OK
    }

    /** {@code section} is the part of the console that tells more. */
    private record Finding(
            Severity severity,
            @Nullable String section,
            @Nullable String upstream,
            String text) {}

    private final Node overview;
    private final Series series;
    private final List<Finding> findings = new ArrayList<>();

    Diagnosis(Node overview, Series series) {
        this.overview = overview;
        this.series = series;
    }

    static boolean away(Node redis) {
        return redis.present()
                && !(redis.at("reachable").is(true) && redis.at("breaker").is("closed"));
    }

    JsonArray findings() {
        redis();
        replicas();
        overview.at("upstreams").forEach(this::upstream);
        if (findings.isEmpty()) {
            add(Severity.OK, null, "Every partner is within its limits, and no call needs reconciling.");
        }
        return new JsonArray(findings.stream()
                .sorted(Comparator.comparing(Finding::severity))
                .map(finding -> new JsonObject()
                        .put("severity", finding.severity().name().toLowerCase(Locale.ROOT))
                        .put("section", finding.section())
                        .put("upstream", finding.upstream())
                        .put("text", finding.text()))
                .toList());
    }

    private void redis() {
        Node state = overview.at("redis").at("state");
        if (away(state)) {
            add(
                    Severity.CRITICAL,
                    "redis",
                    "Redis is away, so this page shows only this replica. Limits run on its"
                            + " share, the cache on its own memory, and keyed calls and locks are refused.");
            return;
        }
        if (slow("state")) {
            add(
                    Severity.WARNING,
                    "redis",
                    "Redis is slow: commands take " + Math.round(latency("state"))
                            + " ms, and limited and keyed calls wait for them.");
        }
        if (away(overview.at("redis").at("cache"))) {
            add(Severity.WARNING, "redis", "The cache's Redis is away, so each replica caches on its own.");
        }
        double fullness =
                state.at("memory-bytes").number() / state.at("maxmemory-bytes").number();
        if (evicting("state")) {
            add(Severity.CRITICAL, "redis", "Redis is evicting keys, which may include payment records.");
        } else if (Double.isFinite(fullness) && fullness >= FULL_MEMORY) {
            add(Severity.WARNING, "redis", "Redis has used " + percent(fullness) + " of its memory.");
        }
    }

    private void replicas() {
        List<Node> replicas = overview.at("replicas").items();
        List<Node> rejecting = replicas.stream()
                .filter(replica -> replica.at("policy-error").present())
                .toList();
        long policies = replicas.stream()
                .map(replica -> replica.at("policy-hash"))
                .filter(Node::present)
                .distinct()
                .count();
        if (!rejecting.isEmpty()) {
            String first = rejecting
                    .get(0)
                    .at("policy-error")
                    .text()
                    .lines()
                    .findFirst()
                    .orElse("");
            add(
                    Severity.WARNING,
                    "replicas",
                    "The policy file was rejected, and the last good one stays in force: " + first);
        } else if (policies > 1) {
            add(
                    Severity.WARNING,
                    "replicas",
                    "The replicas run " + policies
                            + " different policies. A lowered limit binds only once all have it.");
        }
        if (away(overview.at("redis").at("state"))) {
            return;
        }
        for (Node replica : replicas) {
            String id = replica.at("id").text();
            if (replica.at("state").is("absent")) {
                add(
                        Severity.WARNING,
                        "replicas",
                        "Replica " + id + " has crashed or lost Redis, so "
                                + percent(replica.at("share").number()) + " of each limit is withheld for it.");
            } else if (!replica.at("reporting").is(true)) {
                add(
                        Severity.NOTE,
                        "replicas",
                        "Replica " + id + " did not report in time, so its calls are missing here.");
            }
        }
    }

    private void upstream(String name, Node upstream) {
        long unknown = upstream.at("unknown-outcomes").whole();
        if (unknown > 0) {
            String calls = unknown == 1 ? "1 call to " + name + " has" : unknown + " calls to " + name + " have";
            findings.add(new Finding(Severity.CRITICAL, "unknown", name, calls + " an unknown outcome to reconcile."));
        }
        Node tightest = upstream.at("tightest");
        if (upstream.at("breaker").is("open")) {
            about(name, Severity.CRITICAL, name + " is failing, and its breaker is open." + refusals(name));
        } else if (upstream.at("pause").present()) {
            about(
                    name,
                    Severity.WARNING,
                    name + " is paused for another "
                            + time(upstream.at("pause").at("remaining-ms").whole()) + "." + refusals(name));
        } else if (tightest.at("part").number() >= NEAR && !tightest.at("label").is("headroom")) {
            long waiting = upstream.at("waiting").whole();
            about(
                    name,
                    Severity.WARNING,
                    name + " is at " + percent(tightest.at("part").number()) + " of "
                            + tightest.at("label").text() + (waiting > 0 ? ", with " + waiting + " waiting." : ".")
                            + refusals(name) + topCaller(name));
        } else if (!refusals(name).isEmpty()) {
            about(name, Severity.WARNING, name + " is not getting all its calls." + refusals(name));
        }
        double failing =
                series.mean(name + "/partner-errors", Overview.RECENT) / series.mean(name + "/calls", Overview.RECENT);
        if (failing >= FAILING) {
            about(name, Severity.WARNING, name + " itself answers " + percent(failing) + " of its calls with a 5xx.");
        }
        headroom(name, upstream.at("headroom"));
    }

    private void headroom(String name, Node headroom) {
        if (headroom.at("probe-error").present()) {
            about(
                    name,
                    Severity.WARNING,
                    "The load on " + name + "'s database cannot be read, so its headroom cannot grow. "
                            + headroom.at("probe-error").text());
        }
        if (headroom.at("part").number() < NEAR) {
            return;
        }
        if (headroom.at("allowed").number() == 0) {
            about(name, Severity.CRITICAL, name + "'s database has no headroom, so no miss is sent to it.");
            return;
        }
        String cause = away(overview.at("redis").at("cache"))
                ? "away"
                : slow("cache") ? "slow" : evicting("cache") ? "evicting" : "";
        String use = " using " + percent(headroom.at("part").number()) + " of " + name + "'s headroom.";
        about(
                name,
                cause.isEmpty() ? Severity.WARNING : Severity.CRITICAL,
                cause.isEmpty() ? "Misses are" + use : "Redis is " + cause + " and misses are" + use);
    }

    private String refusals(String name) {
        Map<String, Double> refused = series.means(name + "/refused:", Overview.RECENT);
        double part = refused.values().stream().mapToDouble(Double::doubleValue).sum()
                / series.mean(name + "/calls", Overview.RECENT);
        return part >= 0.01
                ? " Sluice refuses " + percent(part) + " of its calls, mostly as "
                        + largest(refused).getKey() + "."
                : "";
    }

    private String topCaller(String name) {
        Map<String, Double> callers = series.means(name + "/caller:", Overview.RECENT);
        double calls = series.mean(name + "/calls", Overview.RECENT);
        if (callers.isEmpty() || calls == 0) {
            return "";
        }
        Map.Entry<String, Double> top = largest(callers);
        return " Its busiest caller is " + top.getKey() + ", with " + percent(top.getValue() / calls) + ".";
    }

    private boolean slow(String role) {
        return latency(role) >= SLOW_MILLIS;
    }

    private double latency(String role) {
        return series.mean(".redis/" + role + "-latency-us", Overview.RECENT) / 1000;
    }

    private boolean evicting(String role) {
        return series.mean(".redis/" + role + "-evictions", Overview.RECENT) > 0;
    }

    private void add(Severity severity, @Nullable String section, String text) {
        findings.add(new Finding(severity, section, null, text));
    }

    private void about(String upstream, Severity severity, String text) {
        findings.add(new Finding(severity, "upstream", upstream, text));
    }

    private static Map.Entry<String, Double> largest(Map<String, Double> values) {
        return Collections.max(values.entrySet(), Map.Entry.comparingByValue());
    }

    private static String percent(double part) {
        return Math.round(part * 100) + "%";
    }

    private static String time(long millis) {
        long seconds = (millis + 999) / 1000;
        return seconds < 120 ? seconds + " s" : Math.round(seconds / 60.0) + " min";
    }
}
