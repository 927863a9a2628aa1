package dev.sluice.admin;

import dev.sluice.policy.Policy;
import dev.sluice.policy.Upstream;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The replies of all replicas as one picture. Seats, pauses and Redis are as the asking replica sees them. */
final class Overview {
    /** The seconds over which the present is judged. */
    static final int RECENT = 10;

    private final List<Survey.Reply> replies;
    private final Node own;
    private final Series series;

    /** The first reply is the asking replica's. */
    Overview(List<Survey.Reply> replies) {
        this.replies = replies;
        this.own = replies.get(0).status();
        this.series = Series.merge(replies.stream().map(Survey.Reply::series).toList());
    }

    JsonObject json(Policy policy) {
        JsonObject upstreams = new JsonObject();
        policy.upstreams().forEach((name, upstream) -> upstreams.put(name, upstream(upstream)));
        List<JsonObject> replicas = replicas();
        boolean silent = replicas.stream().anyMatch(replica -> !replica.getBoolean("reporting"));
        JsonObject overview = new JsonObject()
                .put("replica", own.at("replica").value())
                .put("mode", own.at("mode").value())
                .put("partial", silent || Diagnosis.away(own.at("redis").at("state")))
                .put("replicas", new JsonArray(replicas))
                .put("redis", own.at("redis").value())
                .put("upstreams", upstreams);
        return overview.put("diagnosis", new Diagnosis(new Node(overview), series).findings())
                .put("series", series.json());
    }

    private List<JsonObject> replicas() {
        Map<String, JsonObject> replicas = new TreeMap<>();
        Function<String, JsonObject> blank =
                id -> JsonObject.of("id", id, "self", own.at("replica").is(id), "reporting", false);
        for (Node seat : own.at("replicas").items()) {
            replicas.computeIfAbsent(seat.at("id").text(), blank)
                    .put("state", seat.at("state").value())
                    .put("share", seat.at("share").value());
        }
        for (Survey.Reply reply : replies) {
            Node config = reply.status().at("config");
            replicas.computeIfAbsent(reply.replica(), blank)
                    .put("reporting", true)
                    .put("policy-hash", config.at("hash").text())
                    .put("policy-error", config.at("error").value());
        }
        return List.copyOf(replicas.values());
    }

    private JsonObject upstream(Upstream upstream) {
        String name = upstream.name();
        Node mine = own.at("upstreams").at(name);
        List<Node> all = replies.stream()
                .map(reply -> reply.status().at("upstreams").at(name))
                .toList();
        JsonArray limits = new JsonArray(mine.at("limits").items().stream()
                .map(limit -> limit(name, limit, all))
                .toList());
        JsonObject headroom = upstream.headroom() == null ? null : headroom(name, mine.at("headroom"));
        return new JsonObject()
                .put("state", mine.at("state").value())
                .put("limits", limits)
                .put("tightest", tightest(new Node(limits), new Node(headroom)))
                .put(
                        "waiting",
                        all.stream()
                                .mapToLong(one -> one.at("queue").at("waiting").whole())
                                .sum())
                .put("concurrency", mine.at("concurrency").value())
                .put("pause", mine.at("pause").value())
                .put("paused-keys", mine.at("paused-keys").whole())
                .put("breaker", worstBreaker(all))
                .put("cached", upstream.allRoutes().stream().anyMatch(route -> route.cache() != null))
                .put("headroom", headroom)
                .put("unknown-outcomes", mine.at("unknown-outcomes").whole());
    }

    private JsonObject limit(String upstream, Node limit, List<Node> all) {
        String label = Readings.label(limit);
        // A replica learns a limit's use when it asks for a slot, so an idle one reads low.
        long used = all.stream()
                .flatMap(one -> one.at("limits").items().stream())
                .filter(other -> Readings.label(other).equals(label))
                .mapToLong(other -> other.at("used").whole())
                .max()
                .orElse(0);
        // A short window swings too much to be judged by one reading.
        double lately = limit.at("window-ms").whole() > RECENT * 1000L
                ? (double) used
                : series.mean(upstream + "/limit:" + label, RECENT / 2);
        return new JsonObject()
                .put("label", label)
                .put("count", limit.at("count").whole())
                .put("used", used)
                .put("part", lately / Math.max(1, limit.at("count").number()))
                .put("shadow", limit.at("shadow").is(true));
    }

    private @Nullable JsonObject headroom(String upstream, Node mine) {
        if (series.empty()) {
            return null;
        }
        double allowed = series.mean(upstream + "/headroom-allowed-per-hour", RECENT) / 3600;
        double used = series.mean(upstream + "/headroom-used", RECENT);
        return JsonObject.of(
                "label",
                "headroom",
                "allowed",
                allowed,
                "used",
                used,
                "part",
                allowed > 0 ? used / allowed : 1.0,
                "probe-error",
                mine.at("probe-error").value());
    }

    /** The binding limit, or the headroom, of which the largest part has lately been spent. */
    private static @Nullable JsonObject tightest(Node limits, Node headroom) {
        return Stream.concat(limits.items().stream(), Stream.of(headroom))
                .filter(bound -> bound.present() && !bound.at("shadow").is(true))
                .max(Comparator.comparingDouble(bound -> bound.at("part").number()))
                .map(bound -> JsonObject.of(
                        "label",
                        bound.at("label").value(),
                        "part",
                        bound.at("part").value()))
                .orElse(null);
    }

    private static @Nullable String worstBreaker(List<Node> all) {
        return Stream.of("open", "half-open", "closed")
                .filter(state -> all.stream().anyMatch(one -> Readings.anyBreaker(one, state)))
                .findFirst()
                .orElse(null);
    }
}
