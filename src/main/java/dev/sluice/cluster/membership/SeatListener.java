package dev.sluice.cluster.membership;

import io.vertx.core.Future;

/** A feature that uses a seat's share, and keeps state in Redis that depends on it. Called on the coordinator. */
public interface SeatListener {
    /** Writes what the feature did without Redis and, if state was {@code lost}, its snapshots. Idempotent. */
    Future<Void> writeBack(String epoch, boolean lost);

    /** The local time as of which the feature's oldest snapshot of Redis is complete. */
    long snapshotAt();

    /** For how long the use of a share matters. The roster remembers orphaned grants for so long. */
    long retention();

    /** The seat's mode or view may have changed. Called after every heartbeat. */
    void seatChanged();
}
