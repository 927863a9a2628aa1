package dev.sluice.seat;

import io.vertx.core.Future;

/** The limiter, as its seat sees it. Called on the coordinator. */
public interface Tenant {

    /** Puts this replica's own grants into Redis and, if state was {@code lost}, its copies. Idempotent. */
    Future<Void> writeBack(String epoch, boolean lost);

    /** The local time as of which its oldest copy is complete. */
    long copiedAt();

    /** For how long a granted slot can count. */
    long reach();

    /** The seat's mode, view or pauses may have changed. */
    void seatChanged();
}
