package dev.sluice.admin;

import dev.sluice.call.Reporter;
import io.vertx.core.json.JsonObject;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;

/** This replica's status: the parts of all reporters, merged. */
@Singleton
final class Status {
    private final Instance<Reporter> reporters;

    Status(Instance<Reporter> reporters) {
        this.reporters = reporters;
    }

    /** On the coordinator only. */
    JsonObject now() {
        JsonObject status = new JsonObject().put("upstreams", new JsonObject());
        // A copy, since merging writes into the parts and a reporter may keep its own.
        reporters.forEach(reporter -> status.mergeIn(reporter.report().copy(), true));
        return status;
    }
}
