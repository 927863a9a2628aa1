package dev.sluice.limit;

import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where an upstream's spent slots are counted: in Redis, or in memory. It knows numbers, not policies. */
interface Ledger {
    /** Allows anything; small enough to stay exact in Lua. */
    long UNLIMITED = 10_000_000_000_000L;

    /**
     * One window on a log, and how many slots it may hold.
     *
     * @param window 0 for a fixed window, which runs from {@code since} to {@code until} on the ledger's clock
     * @param allowedOthers applies to calls below high priority
     */
    record Span(long window, long since, long until, long allowed, long allowedOthers) {

        /** A span that only counts. */
        static Span probe(long window) {
            return new Span(window, 0, 0, UNLIMITED, UNLIMITED);
        }

        /** Slots stamped after this count. */
        long edge(long now) {
            return window > 0 ? now - window : since;
        }

        long allowed(boolean high) {
            return high ? allowed : allowedOthers;
        }
    }

    /** Ends {@code count} pending slots: their answer came {@code age} ago, or they are refunded. */
    record Settle(long stamp, long count, long age) {
        static final long REFUND = -1;
    }

    /**
     * One log, and what to check and settle in it.
     *
     * @param spreadMicros the least time between two slots, or 0
     */
    record Log(String key, long keep, long spreadMicros, List<Span> spans, List<Settle> settles) {
        /** Whether a share of it has shrunk below this call's cost, while cheaper calls could still pass. */
        boolean tooSmallFor(Ask ask) {
            return spans.stream().anyMatch(span -> span.allowed(ask.high) > 0 && span.allowed(ask.high) < ask.cost);
        }
    }

    /** Asks for {@code count} calls, each of which takes {@code cost} slots from the logs with these indexes. */
    record Ask(int cost, int count, boolean high, List<Integer> logs) {}

    /** The concurrency limit, and the calls that {@code owner} has in flight. They count for {@code holdFor}. */
    record Places(String owner, long most, long held, long holdFor) {}

    /**
     * Asks are served in order.
     *
     * @param slack how long after its grant a call will surely have arrived
     */
    record Request(
            String epoch,
            long version,
            long slack,
            @Nullable Places places,
            List<Log> logs,
            List<Ask> asks) {}

    /**
     * How many calls of an ask were granted and, if not all, what stands in the way of the next.
     *
     * @param log an index, or {@link #PLACES}
     * @param span an index, or {@link #SPREAD}
     * @param dueIn how soon it can fit, if every pending call is answered now
     * @param sureIn how soon it fits if none is
     */
    record Grant(int count, int log, int span, long dueIn, long sureIn) {
        static final int PLACES = -1;
        static final int SPREAD = -1;
    }

    /**
     * A log after the grants.
     *
     * @param born with the epoch, names the log's present life
     * @param total the slots ever added in that life
     * @param used for each span
     */
    record Reading(long born, long total, List<Long> used) {}

    /**
     * The result of a request.
     *
     * @param stamp the stamp of the granted slots, by which they are settled
     * @param otherPlaces the calls in flight at each other replica
     */
    record Reply(long stamp, List<Grant> grants, List<Reading> readings, List<Long> otherPlaces) {}

    /** So many slots, stamped so long ago. The age is negative while they are pending. */
    record Batch(long age, long count) {}

    /** What {@code source} knows of a log: it has had {@code total} slots in all, and these are the newest, first. */
    record History(String key, long keep, String source, long total, List<Batch> newest) {}

    /** Fails with {@link Unsettled}, granting nothing, unless the roster is open and is the one that it names. */
    Future<Reply> grant(Request request);

    /** Whether a call may spend in this log without the ledger growing past its bound. */
    boolean hasRoomFor(String key);

    /** Adds the slots that each log has not yet had from that source. */
    Future<Void> merge(String epoch, List<History> histories);
}
