package dev.sluice.admin.overview;

import dev.sluice.status.ConfigStatus;
import dev.sluice.status.SeatStatus;
import dev.sluice.status.StatusPart;
import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/**
 * One row of the overview's replicas.
 *
 * @param seat null if the asking replica knows of none
 * @param config null if it did not answer in time
 */
record ReplicaOverview(
        String id,
        boolean self,
        @Nullable SeatStatus seat,
        @Nullable ConfigStatus config) implements StatusPart {
    boolean reporting() {
        return config != null;
    }

    @Override
    public JsonObject toJson() {
        JsonObject json = JsonObject.of("id", id, "self", self, "reporting", reporting());
        if (seat != null) {
            json.put("state", seat.state()).put("share", seat.share());
        }
        if (config != null) {
            json.put("policy-hash", config.hash()).put("policy-error", config.error());
        }
        return json;
    }
}
