package dev.sluice.cache.store;

import io.vertx.core.Context;
import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where entries are kept: L1 alone, or L1 in front of Redis. Each method is called on {@code context} and completes
 * there. None fails: without Redis, a store does what L1 alone can.
 */
public interface CacheStore {

    /** What a store knows about purges of the item that it found. */
    enum PurgeState {
        /** Redis was not asked, or did not answer. */
        NOT_ASKED,
        /** Redis knows of no purge since the copy was loaded. */
        CURRENT,
        /** Redis cannot tell, as after it has lost its data. The copy may be served only in place of an error. */
        UNKNOWN,
        /** The copy was purged, or there was none. */
        PURGED,
        /** The item came from Redis just now. */
        FETCHED;

        /** Reads a script's reply, in which {@code SOUND} stands for {@link #CURRENT}. */
        static PurgeState parse(String reply) {
            return reply.equals("SOUND") ? CURRENT : valueOf(reply);
        }
    }

    /**
     * The result of {@link #find}.
     *
     * @param version the moment at which a load that starts now begins
     * @param releaseLease releases the lease to load the entry; null while another replica has it
     */
    record FindResult(
            @Nullable CacheItem item,
            PurgeState state,
            PurgeVersion version,
            @Nullable Runnable releaseLease) {
        public static final Runnable NO_LEASE = () -> {};
    }

    /**
     * The result of {@link #purge}.
     *
     * @param shared false if other replicas will learn of it only once Redis is back
     * @param watchedTagPurged whether another purge may have hit one of the watched tags first
     * @param version the moment just after it
     */
    record PurgeResult(boolean shared, boolean watchedTagPurged, PurgeVersion version) {}

    /** Asks a purge to report whether any of these tags has been purged since that moment. */
    record PurgeWatch(List<String> purgeTags, PurgeVersion since) {
        public static final PurgeWatch NOTHING = new PurgeWatch(List.of(), new PurgeVersion(Long.MAX_VALUE, 0, 0));
    }

    /** Whether a copy in L1 may be used without a {@link #find}. */
    boolean trusts(LocalEntry copy, long now, long recheckMillis);

    /** Looks for something newer than {@code held}. If there is none and {@code lead} is set, tries for the lease. */
    Future<FindResult> find(CacheKey key, @Nullable LocalEntry held, boolean lead, Context context);

    /**
     * Stores a copy, unless a purge or a later load has outdated it. For a variant, also stores its {@code Vary} names
     * under {@code primary}.
     */
    Future<Void> save(CacheKey primary, LocalEntry copy, long keepMillis, Context context);

    /** Forgets an entry that the origin has replaced by something that cannot be stored. */
    void drop(LocalEntry copy);

    /** Invalidates every entry that has one of {@code purgeTags}, and every load of one that is under way. */
    Future<PurgeResult> purge(String upstream, List<String> purgeTags, PurgeWatch watch, Context context);

    /** How many purges Redis has yet to confirm. On the coordinator only. */
    int pendingPurges(String upstream);
}
