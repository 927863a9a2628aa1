package dev.sluice.call;

import io.vertx.core.json.JsonObject;

/** A bean with something to say in {@code /admin/status}. */
public interface Reporter {

    /** Called on the coordinator, without I/O. The parts of all reporters are merged deeply. */
    JsonObject report();
}
