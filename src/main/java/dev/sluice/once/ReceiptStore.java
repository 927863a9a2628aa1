package dev.sluice.once;

import dev.sluice.redis.Lease;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;

/** Where the records of idempotency keys are kept. On the coordinator only. */
interface ReceiptStore {
    /** A dead replica's claims turn unknown after this long. */
    long LEASE_MILLIS = 5000;

    /** A lease for one attempt to claim {@code key}. */
    Lease lease(Key key);

    /**
     * Claims a key that is free, or unknown and safe to send again, and takes the lease with it. Gives the record as it
     * then stands, which has the lease's owner if the claim was made. Fails with {@link Unsettled} or a {@link Refusal}
     * if it surely was not.
     */
    Future<Receipt> claim(Key key, Lease lease);

    /** Stores each of one upstream's records that {@link Receipt#supersedes} what is there, and ends their leases. */
    Future<Void> put(List<Receipt> receipts);

    /** Whether some replica has had to do without the store in the last {@code millis}. Any thread may ask. */
    boolean missedWithin(String upstream, long millis);

    /** A claim whose lease has lapsed is found as unknown. */
    Future<Optional<Receipt>> find(String upstream, String id);

    Future<Long> countUnknown(String upstream);

    /** Some of those that {@link #countUnknown} has counted, the oldest first. */
    Future<List<Receipt>> unknown(String upstream, int offset, int limit);
}
