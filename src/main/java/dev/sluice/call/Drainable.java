package dev.sluice.call;

import io.vertx.core.Future;

/** A bean with work to finish once a shutting-down replica has answered its last call. */
public interface Drainable {

    /** Called on the coordinator, for all beans together, before the seats are given up. */
    Future<Void> drain();
}
