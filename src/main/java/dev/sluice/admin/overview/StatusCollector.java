package dev.sluice.admin.overview;

import dev.sluice.status.ReplicaStatus;
import dev.sluice.status.StatusReporter;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.util.List;

/** This replica's status: the parts of all reporters. */
@Singleton
public final class StatusCollector {
    private final Instance<StatusReporter> beans;
    private List<StatusReporter> reporters = List.of();

    StatusCollector(Instance<StatusReporter> beans) {
        this.beans = beans;
    }

    /** On the coordinator only. */
    public ReplicaStatus now() {
        if (reporters.isEmpty()) {
            // Looked up once: a timer may still ask after the container has stopped.
            reporters = beans.stream().toList();
        }
        ReplicaStatus.Builder status = new ReplicaStatus.Builder();
        reporters.forEach(reporter -> reporter.report(status));
        return status.build();
    }
}
