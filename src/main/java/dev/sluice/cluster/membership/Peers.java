package dev.sluice.cluster.membership;

import dev.sluice.cluster.roster.ReplicaIdentity;
import io.vertx.core.Future;

/** Asks other replicas, on their admin ports. */
@FunctionalInterface
public interface Peers {

    /** Whether that replica has Redis. Fails, soon, unless a replica with its id answers. */
    Future<Boolean> hasRedis(ReplicaIdentity peer, String upstream);
}
