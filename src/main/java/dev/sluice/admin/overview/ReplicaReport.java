package dev.sluice.admin.overview;

import dev.sluice.status.ReplicaStatus;

/** One replica's answer to a {@link FleetSurvey}, with its series moved to the asking replica's clock. */
public record ReplicaReport(ReplicaStatus status, TimeSeries series) {}
