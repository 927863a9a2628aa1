package dev.sluice.admin.overview;

import dev.sluice.policy.model.Policy;
import dev.sluice.status.ConfigStatus;
import dev.sluice.status.Finding;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.status.SeatStatus;
import dev.sluice.status.StatusPart;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The reports of all replicas, combined. Seats, pauses and Redis are as the asking replica sees them. */
public final class FleetOverview {

    /** The diagnosis counts calls, failures and refusals over this many seconds. */
    public static final int TRAFFIC_SECONDS = 30;

    /** It judges levels, such as latency, over this many. */
    static final int RECENT = 10;

    private final List<ReplicaReport> reports;
    private final boolean surveyed;
    private final TimeSeries series;
    private final List<UpstreamOverview> upstreams;

    FleetOverview(List<ReplicaReport> reports, Map<String, UpstreamFeatures> features, boolean surveyed) {
        this.reports = reports;
        this.surveyed = surveyed;
        this.series =
                TimeSeries.merge(reports.stream().map(ReplicaReport::series).toList());
        this.upstreams = features.entrySet().stream()
                .map(entry -> UpstreamOverview.of(entry.getKey(), entry.getValue(), reports, series))
                .toList();
    }

    /** The first report is the asking replica's. */
    public static FleetOverview of(List<ReplicaReport> reports, Policy policy) {
        return new FleetOverview(reports, UpstreamFeatures.of(policy), true);
    }

    public JsonObject toJson() {
        List<Finding> diagnosis = Diagnosis.of(this);
        JsonObject byName = new JsonObject();
        upstreams.forEach(upstream ->
                byName.put(upstream.name(), upstream.toJson().put("health", health(upstream, diagnosis))));
        List<ReplicaOverview> replicas = replicas();
        return new JsonObject()
                .put("replica", own().replica())
                .put("mode", own().mode())
                .put("partial", own().stateRedisAway() || !replicas.stream().allMatch(ReplicaOverview::reporting))
                .put("replicas", StatusPart.array(replicas))
                .put("redis", StatusPart.objectOrNull(own().redis()))
                .put("tls", StatusPart.objectOrNull(own().tls()))
                .put("upstreams", byName)
                .put("diagnosis", StatusPart.array(diagnosis))
                .put("series", series.without(StatusReadings::isOfGroup).toJson());
    }

    ReplicaStatus own() {
        return reports.get(0).status();
    }

    /** Whether the other replicas were asked, so that a missing report means something. */
    boolean surveyed() {
        return surveyed;
    }

    Stream<ReplicaStatus> statuses() {
        return reports.stream().map(ReplicaReport::status);
    }

    TimeSeries series() {
        return series;
    }

    List<UpstreamOverview> upstreams() {
        return upstreams;
    }

    List<UpstreamOverview> sharingLimitsWith(UpstreamOverview upstream) {
        return upstreams.stream()
                .filter(other -> other.limitsOf().equals(upstream.limitsOf()))
                .toList();
    }

    /** Those that have a seat or have answered, by id. */
    List<ReplicaOverview> replicas() {
        Map<String, SeatStatus> seats = new HashMap<>();
        own().seats().forEach(seat -> seats.put(seat.id(), seat));
        Map<String, ConfigStatus> configs = new HashMap<>();
        statuses().forEach(status -> configs.put(status.replica(), status.config()));
        return Stream.concat(seats.keySet().stream(), configs.keySet().stream())
                .distinct()
                .sorted()
                .map(id -> new ReplicaOverview(id, id.equals(own().replica()), seats.get(id), configs.get(id)))
                .toList();
    }

    /** An upstream's worst finding. A note is no trouble. */
    private static JsonObject health(UpstreamOverview upstream, List<Finding> diagnosis) {
        return diagnosis.stream()
                .filter(finding ->
                        upstream.name().equals(finding.upstream()) && finding.severity() != Finding.Severity.NOTE)
                .findFirst()
                .map(worst -> JsonObject.of("severity", worst.severity().label(), "code", worst.code()))
                .orElseGet(() -> JsonObject.of(
                        "severity",
                        "ok",
                        "code",
                        upstream.traffic().calls() + upstream.unanswered() + upstream.waiting() > 0
                                ? "flowing"
                                : "idle"));
    }
}
