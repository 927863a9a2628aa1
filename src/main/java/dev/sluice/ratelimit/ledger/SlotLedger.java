package dev.sluice.ratelimit.ledger;

import dev.sluice.ratelimit.rules.LimitWindow;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where an upstream's spent slots are counted: in Redis, or in memory. It knows numbers, not policies. */
public interface SlotLedger {
    /**
     * One window on a log, and how many slots it may hold.
     *
     * @param window 0 for a fixed window, which runs from {@code since} to {@code until} on the ledger's clock
     * @param allowedOthers applies to calls below high priority
     */
    record Span(long window, long since, long until, long allowed, long allowedOthers) {
        /** A span that only counts. */
        public static Span probe(long window) {
            return new Span(window, 0, 0, LimitWindow.UNLIMITED, LimitWindow.UNLIMITED);
        }

        /** The same window, with one allowance for every priority. */
        public Span allowing(long slots) {
            return new Span(window, since, until, slots, slots);
        }

        public long allowed(boolean high) {
            return high ? allowed : allowedOthers;
        }

        /** Slots stamped after this count. */
        long edge(long now) {
            return window > 0 ? now - window : since;
        }
    }

    /** Ends {@code count} pending slots: they count from {@code age} ago, or they are refunded. */
    record Settle(long stamp, long count, long age) {
        static final long REFUND = -1;
    }

    /**
     * One log, and what to check and settle in it.
     *
     * @param spreadMicros the least time between two slots, or 0
     */
    record Log(String key, long keep, long spreadMicros, List<Span> spans, List<Settle> settles) {
        /** Whether an allowance has shrunk below a call's cost, while cheaper calls could still pass. */
        public boolean tooSmallFor(long cost, boolean high) {
            return spans.stream().anyMatch(span -> span.allowed(high) > 0 && span.allowed(high) < cost);
        }
    }

    /**
     * What each call of an ask takes from the log with this index.
     *
     * @param ahead the slots to leave free, for calls at other replicas whose turn comes first
     */
    record Charge(int log, long cost, long ahead) {}

    /**
     * Asks for {@code count} calls with the same charges.
     *
     * @param callsAhead how much of the concurrency limit to leave free for other replicas
     */
    record Ask(int count, boolean high, long callsAhead, List<Charge> charges) {}

    /** The concurrency limit, and the calls that this replica has in flight. They count for {@code holdFor}. */
    record Concurrency(long most, long inFlight, long holdFor) {}

    /**
     * Asks are served in order.
     *
     * @param replica the incarnation that asks
     * @param slack how long after its grant a call will surely have arrived
     * @param queueReport kept for a lease, for other replicas to read; empty to withdraw it, null to exchange none
     */
    record Request(
            String epoch,
            long version,
            String replica,
            long slack,
            @Nullable Concurrency concurrency,
            @Nullable Buffer queueReport,
            List<Log> logs,
            List<Ask> asks) {
        /** A request that only tells the ledger of the calls in flight. No epoch accepts it, but they are noted. */
        public static Request reporting(String replica, Concurrency concurrency) {
            return new Request("", 0, replica, 0, concurrency, null, List.of(), List.of());
        }
    }

    /**
     * How many calls of an ask were granted and, if not all, what stands in the way of the next.
     *
     * @param log an index, or {@link #CONCURRENCY}
     * @param span an index, {@link #SPREAD} or {@link #LEFT_FOR_OTHERS}
     * @param dueIn how soon it can fit, if every pending call is answered now
     * @param sureIn how soon it fits if none is
     */
    record Grant(int count, int log, int span, long dueIn, long sureIn) {
        public static final int CONCURRENCY = -1;
        public static final int SPREAD = -1;
        public static final int LEFT_FOR_OTHERS = -2;
    }

    /**
     * A log after the grants.
     *
     * @param createdAt with the epoch, tells this log from an earlier one under the same key
     * @param total the slots ever added to it
     * @param used for each span
     */
    record Reading(long createdAt, long total, List<Long> used) {}

    /**
     * The result of a request.
     *
     * @param stamp the stamp of the granted slots, by which they are settled
     * @param othersInFlight the calls in flight at each other replica
     * @param queueReports those of the other replicas
     */
    record Reply(
            long stamp,
            List<Grant> grants,
            List<Reading> readings,
            List<Long> othersInFlight,
            List<Buffer> queueReports) {}

    /** So many slots, stamped so long ago. The age is negative while they are pending. */
    record Batch(long age, long count) {}

    /** What {@code source} knows of a log: it has had {@code total} slots in all, and these are the newest, first. */
    record History(String key, long keep, String source, long total, List<Batch> newest) {}

    /** Fails with {@link RedisNotReady}, granting nothing, unless the roster is open and is the one that it names. */
    Future<Reply> grant(Request request);

    /** Whether a call may spend in this log without the ledger growing past its bound. */
    boolean hasRoomFor(String key);

    /** Adds the slots that each log has not yet had from that source. */
    Future<Void> merge(String epoch, List<History> histories);
}
