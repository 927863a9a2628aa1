package dev.sluice.oauth;

import dev.sluice.core.Loop;
import dev.sluice.redis.lease.Lease;
import dev.sluice.redis.lease.Leases;
import io.vertx.core.Future;

/** Where replicas share one token's state, and the lease under which one of them at a time asks for a new token. */
interface TokenStore {

    /** Stores {@code own} if it is later than what is stored, and gives the later of the two. Fails without Redis. */
    Future<TokenState> merge(TokenState own);

    /** A lease that has yet to be taken. */
    Lease lease();

    /** For a single node, which has nobody to share with. */
    static TokenStore unshared(Loop loop) {
        Leases leases = Leases.inMemory(loop, "local");
        return new TokenStore() {
            @Override
            public Future<TokenState> merge(TokenState own) {
                return Future.succeededFuture(own);
            }

            @Override
            public Lease lease() {
                return leases.on("token", RedisTokenStore.LEASE_MILLIS);
            }
        };
    }
}
