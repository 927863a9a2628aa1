package dev.sluice.testing;

import dev.sluice.status.ReplicaStatus;
import dev.sluice.status.StatusReporter;
import io.vertx.core.json.JsonObject;

/** Reads one bean's part of the status. */
public final class Statuses {
    private Statuses() {}

    public static JsonObject of(StatusReporter reporter) {
        ReplicaStatus.Builder status = new ReplicaStatus.Builder();
        reporter.report(status);
        return status.build().toJson();
    }
}
