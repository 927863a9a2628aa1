package dev.sluice.admin.overview;

import dev.sluice.status.BreakerStatus;
import dev.sluice.status.FailureStreak;
import dev.sluice.status.LimitStatus;
import dev.sluice.status.LimiterStatus;
import dev.sluice.status.OAuthStatus;
import dev.sluice.status.StatusPart;
import dev.sluice.status.TrafficStatus;
import dev.sluice.status.UpstreamStatus;
import io.vertx.core.json.JsonObject;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One upstream across all replicas.
 *
 * @param all each replica's status of it, the asking replica's first
 */
record UpstreamOverview(
        String name,
        UpstreamFeatures features,
        List<UpstreamStatus> all,
        List<LimitUse> limits,
        RecentTraffic traffic,
        @Nullable HeadroomUse headroom) {

    /** A limit or a headroom, and the fraction of it that has been used lately. */
    sealed interface Utilization extends StatusPart {
        String label();

        double part();
    }

    /** {@code known} is false while the replica cannot read the shared count. */
    record LimitUse(String label, long count, long used, double part, boolean shadow, boolean known)
            implements Utilization {
        @Override
        public JsonObject toJson() {
            return JsonObject.of(
                    "label",
                    label,
                    "count",
                    count,
                    "used",
                    known ? used : null,
                    "part",
                    known ? part : null,
                    "shadow",
                    shadow);
        }
    }

    /** {@code allowed} and {@code used} are cache misses a second. */
    record HeadroomUse(
            double allowed, double used, @Nullable String probeError) implements Utilization {
        @Override
        public String label() {
            return "headroom";
        }

        @Override
        public double part() {
            return allowed > 0 ? used / allowed : 1.0;
        }

        @Override
        public JsonObject toJson() {
            return JsonObject.of(
                    "label", label(), "allowed", allowed, "used", used, "part", part(), "probe-error", probeError);
        }
    }

    /** The first report is the asking replica's. */
    static UpstreamOverview of(String name, UpstreamFeatures features, List<ReplicaReport> reports, TimeSeries series) {
        List<UpstreamStatus> all =
                reports.stream().map(report -> report.status().upstream(name)).toList();
        UpstreamStatus own = all.get(0);
        HeadroomUse headroom = own.headroom() == null || series.empty()
                ? null
                : new HeadroomUse(
                        series.mean(name + "/headroom-allowed-per-hour", FleetOverview.RECENT) / 3600,
                        series.mean(name + "/headroom-used", FleetOverview.RECENT),
                        own.headroom().probeError());
        boolean known = !own.cutOff() && !reports.get(0).status().stateRedisAway();
        return new UpstreamOverview(
                name,
                features,
                all,
                own.limits().stream()
                        .map(limit -> use(name, limit, all, series, known))
                        .toList(),
                RecentTraffic.of(name, series),
                headroom);
    }

    /** As the asking replica sees it, which serves for the state that all replicas share. */
    UpstreamStatus own() {
        return all.get(0);
    }

    boolean cutOff() {
        return own().cutOff();
    }

    long unanswered() {
        return all.stream().mapToLong(UpstreamStatus::unanswered).sum();
    }

    long waiting() {
        return all.stream().mapToLong(UpstreamStatus::waiting).sum();
    }

    /** The upstream whose limits and pauses apply to this one: itself, unless it has {@code limits-of}. */
    String limitsOf() {
        LimiterStatus limiter = own().limiter();
        return limiter == null || limiter.limitsOf() == null ? name : limiter.limitsOf();
    }

    FailureStreak streak() {
        return FailureStreak.combine(all.stream()
                .flatMap(one -> Stream.ofNullable(one.traffic()))
                .map(TrafficStatus::streak)
                .toList());
    }

    /**
     * The breakers that are open or wait for a trial call. One on an idle replica waits for ever, so it no longer
     * counts once the same breaker is closed on another replica and the partner has answered since it last failed.
     */
    List<BreakerStatus> trippedBreakers() {
        List<BreakerStatus> breakers =
                all.stream().flatMap(one -> one.breakers().stream()).distinct().toList();
        FailureStreak streak = streak();
        boolean answering = streak.count() == 0 && streak.answeredMillisAgo() != FailureStreak.NEVER;
        return breakers.stream()
                .filter(breaker -> breaker.state().equals("open")
                        || (breaker.state().equals("half-open")
                                && !(answering && breakers.contains(new BreakerStatus(breaker.route(), "closed")))))
                .toList();
    }

    /** The replicas share one token, and an idle one may not have read it yet. */
    @Nullable
    OAuthStatus oauth() {
        return all.stream()
                .flatMap(one -> Stream.ofNullable(one.oauth()))
                .max(Comparator.comparingLong(OAuthStatus::remainingMillis)
                        .thenComparing(status -> status.error() != null))
                .orElse(null);
    }

    /** The enforced limit that is closest to being used up, if that is known. */
    Optional<LimitUse> tightestLimit() {
        return limits.stream()
                .filter(limit -> limit.known() && !limit.shadow())
                .max(Comparator.comparingDouble(LimitUse::part));
    }

    JsonObject toJson() {
        UpstreamStatus own = own();
        LimiterStatus limiter = own.limiter();
        return new JsonObject()
                .put("state", limiter == null ? null : limiter.state())
                .put("limits", StatusPart.array(limits))
                .put("limits-of", limitsOf())
                .put("tightest", tightest())
                .put("waiting", waiting())
                .put("concurrency", limiter == null ? null : StatusPart.objectOrNull(limiter.concurrency()))
                .put("pause", own.pausedMillis() == 0 ? null : JsonObject.of("remaining-ms", own.pausedMillis()))
                .put("paused-keys", limiter == null ? 0 : limiter.pausedKeys())
                .put("breaker", worstBreaker())
                .put("cached", features.cached())
                .put("keyed", features.keyed() || features.deduped())
                .put("headroom", StatusPart.objectOrNull(headroom))
                .put("unknown-outcomes", own.unknownOutcomes())
                .put("reconciling", own.keys() == null ? 0 : own.keys().reconciling())
                .put("oauth", StatusPart.objectOrNull(oauth()))
                .put("connection", StatusPart.objectOrNull(own.connection()))
                .put("deferred", StatusPart.objectOrNull(own.deferred()))
                .put("unanswered", unanswered())
                .put("recent", traffic.toJson());
    }

    private @Nullable JsonObject tightest() {
        return Stream.<Utilization>concat(tightestLimit().stream(), Stream.ofNullable(headroom))
                .max(Comparator.comparingDouble(Utilization::part))
                .map(use -> JsonObject.of("label", use.label(), "part", use.part()))
                .orElse(null);
    }

    private @Nullable String worstBreaker() {
        return Stream.of("open", "half-open", "closed")
                .filter(state -> all.stream().anyMatch(one -> one.hasBreaker(state)))
                .findFirst()
                .orElse(null);
    }

    private static LimitUse use(
            String upstream, LimitStatus limit, List<UpstreamStatus> all, TimeSeries series, boolean known) {
        // A replica learns a limit's use when it asks for a slot, so an idle one reads low.
        long used = all.stream()
                .filter(one -> !one.cutOff())
                .flatMap(one -> one.limits().stream())
                .filter(other -> other.label().equals(limit.label()))
                .mapToLong(LimitStatus::used)
                .max()
                .orElse(0);
        // A short window varies too much to be judged by one reading.
        double lately = limit.windowMillis() > FleetOverview.RECENT * 1000L
                ? (double) used
                : series.mean(upstream + "/limit:" + limit.label(), FleetOverview.RECENT / 2);
        return new LimitUse(
                limit.label(), limit.count(), used, lately / Math.max(1, limit.count()), limit.shadow(), known);
    }
}
