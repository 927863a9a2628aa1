package dev.sluice.admin.overview;

import dev.sluice.core.Loop;
import dev.sluice.policy.PolicyWatcher;
import dev.sluice.status.Finding;
import dev.sluice.status.ReplicaStatus;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Objects;

/**
 * The diagnosis of this replica's own report, for its status and its metrics, neither of which may wait for the other
 * replicas. On the coordinator.
 */
@Singleton
public final class ReplicaDiagnosis {

    private static final long PUBLISH_MILLIS = 2000;

    private final StatusCollector status;
    private final SeriesRecorder recorder;
    private final PolicyWatcher policies;
    private final Loop loop;
    private final MultiGauge gauge;

    ReplicaDiagnosis(
            StatusCollector status,
            SeriesRecorder recorder,
            PolicyWatcher policies,
            Loop loop,
            MeterRegistry registry) {
        this.status = status;
        this.recorder = recorder;
        this.policies = policies;
        this.loop = loop;
        this.gauge = MultiGauge.builder("sluice.diagnosis")
                .description("1 for each finding in this replica's diagnosis")
                .register(registry);
    }

    void start(@Observes StartupEvent started) {
        loop.schedule(PUBLISH_MILLIS, this::publish);
    }

    public List<Finding> of(ReplicaStatus own) {
        var report = new ReplicaReport(own, recorder.last(FleetOverview.TRAFFIC_SECONDS));
        return Diagnosis.of(new FleetOverview(List.of(report), UpstreamFeatures.of(policies.current()), false));
    }

    private void publish() {
        loop.schedule(PUBLISH_MILLIS, this::publish);
        gauge.register(of(status.now()).stream()
                .map(finding -> Tags.of(
                        "upstream",
                        Objects.requireNonNullElse(finding.upstream(), ""),
                        "code",
                        finding.code(),
                        "severity",
                        finding.severity().label()))
                .distinct()
                .<MultiGauge.Row<?>>map(tags -> MultiGauge.Row.of(tags, 1))
                .toList());
    }
}
