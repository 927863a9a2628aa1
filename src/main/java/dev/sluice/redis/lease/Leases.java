package dev.sluice.redis.lease;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.Loop;
import dev.sluice.redis.RedisLink;
import java.util.concurrent.ThreadLocalRandom;

/** Hands out leases: exclusive holds on a key that end by themselves if their holder dies. On the coordinator only. */
public final class Leases {
    private final Loop loop;
    private final LeaseStore store;
    private final String process;

    Leases(Loop loop, LeaseStore store, String host) {
        this.loop = loop;
        this.store = store;
        this.process = host + ":" + ProcessHandle.current().pid() + ":";
    }

    /** {@code host} names this replica in owner tokens, here and below. */
    public static Leases inMemory(Loop loop, String host) {
        return new Leases(loop, new MemoryLeaseStore(loop), host);
    }

    /** For work that is merely wasted if it is done twice. */
    public static Leases inRedis(Loop loop, String host, RedisLink link) {
        return new Leases(loop, new RedisLeaseStore(link, link::eval), host);
    }

    /** For work that must not overlap: none is taken while Redis may have forgotten another replica's. */
    public static Leases inSettledRedis(Loop loop, RedisLink link, Fleet fleet, String upstream) {
        var store =
                new RedisLeaseStore(link, (script, keys, arguments) -> fleet.claim(upstream, script, keys, arguments));
        return new Leases(loop, store, fleet.replicaId());
    }

    /** A lease with a new owner token, not yet taken. It outlives a dead holder by at most {@code millis}. */
    public Lease on(String key, long millis) {
        String random = Long.toUnsignedString(ThreadLocalRandom.current().nextLong(), Character.MAX_RADIX);
        return new Lease(loop, store, key, process + random, millis);
    }
}
