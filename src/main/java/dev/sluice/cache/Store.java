package dev.sluice.cache;

import io.vertx.core.Context;
import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where entries are kept: L1 alone, or L1 in front of Redis. A method is called on {@code home} and answers there. None
 * fails: without Redis, a store does what L1 alone can.
 */
interface Store {

    /** What a store knows of the item that it found. */
    enum Standing {
        /** Redis was not asked, or did not answer. */
        UNASKED,
        /** Redis knows of no purge since the copy was loaded. */
        SOUND,
        /** Redis cannot tell, as after it has lost its data. The copy is good only as a last resort. */
        UNKNOWN,
        /** There is no copy any more. */
        PURGED,
        /** The item came from Redis just now. */
        FETCHED
    }

    /**
     * The result of a search.
     *
     * @param ticket for a load that begins now
     * @param turn ends this replica's turn to load; null while another has it
     */
    record Found(
            @Nullable Item item,
            Standing standing,
            Ticket ticket,
            @Nullable Runnable turn) {
        static final Runnable NO_LEASE = () -> {};
    }

    /**
     * The result of a purge.
     *
     * @param everywhere false if other replicas will hear of it only once Redis is back
     * @param contested whether another purge may have struck the watched marks first
     * @param ticket the moment just after it
     */
    record Purged(boolean everywhere, boolean contested, Ticket ticket) {}

    /** Marks, and since when a purge of them is of interest. */
    record Watch(List<String> marks, Ticket since) {
        static final Watch NOTHING = new Watch(List.of(), new Ticket(Long.MAX_VALUE, 0, 0));
    }

    /** Whether a copy in L1 may be used without a {@link #find}. */
    boolean trusts(Copy copy, long now, long recheckMillis);

    /** Looks for something newer than {@code held}. If there is none and {@code lead} is set, asks for the turn. */
    Future<Found> find(Key key, @Nullable Copy held, boolean lead, Context home);

    /** Keeps a copy, unless it has been overtaken. If it is a variant, {@code primary} comes to point at it. */
    Future<Void> save(Key primary, Copy copy, long keepMillis, Context home);

    /** Forgets an entry that the origin has replaced by something that cannot be stored. */
    void drop(Copy copy);

    /** Ends every entry that bears one of {@code marks}, and every load of one that is under way. */
    Future<Purged> purge(String upstream, List<String> marks, Watch watch, Context home);

    /** How many purges Redis has yet to confirm. On the coordinator only. */
    int pendingPurges(String upstream);
}
