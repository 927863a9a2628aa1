package dev.sluice.redis.lease;

import io.vertx.core.Future;

/** Where leases are kept. Each operation tells whether {@code owner} had or got the lease. */
interface LeaseStore {

    /** For work that has yet to start. */
    Future<Boolean> take(String key, String owner, long millis);

    /** Makes the lease end {@code millis} from now, or at once for 0. */
    Future<Boolean> renew(String key, String owner, long millis);

    /** For work that is under way: takes the lease back unless another owner has it. */
    Future<Boolean> restore(String key, String owner, long millis);
}
