package dev.sluice.core;

import io.vertx.core.Future;

/** A bean with work to finish once a shutting-down replica has answered its last call. */
public interface Drainable {
    /** Called on the coordinator as soon as the replica is told to stop: it should begin no more work of its own. */
    default void beginDrain() {}

    /** Called on the coordinator, for all beans together, before the seats are given up. */
    Future<Void> drain();
}
