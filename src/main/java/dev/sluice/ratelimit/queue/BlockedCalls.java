package dev.sluice.ratelimit.queue;

import dev.sluice.core.Refusal;
import dev.sluice.ratelimit.rules.LogRef;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A line: the calls that wait for one log, pause or concurrency limit. A call that is released to ask the ledger keeps
 * its position until it is granted, refused, or stopped by something else.
 */
final class BlockedCalls {
    private static final int FIRST_RELEASE = 16;

    /** A call that already waits is given up only when its turn is so much too late that it is no rounding error. */
    private static final long REVIEW_TOLERANCE = 150;

    private final FairOrder order = new FairOrder();
    private final TreeMap<Rank, WaitingCall> unreleased = new TreeMap<>();
    private final TreeSet<WaitingCall> byDeadline =
            new TreeSet<>(Comparator.comparingLong(WaitingCall::deadline).thenComparingLong(WaitingCall::arrival));
    private final PeerQueues peers;
    private final CallTimes times;
    private final @Nullable LogRef log;
    private WaitReason reason;
    private @Nullable ReleaseForecast forecast;
    private long spentSinceForecast;
    private Runnable cancelTimer = () -> {};
    private int releaseSize;
    private long nextFillAt = Long.MIN_VALUE;

    /** {@code log} is null unless the line waits for one. */
    BlockedCalls(WaitReason reason, @Nullable LogRef log, PeerQueues peers, CallTimes times) {
        this.reason = reason;
        this.log = log;
        this.peers = peers;
        this.times = times;
    }

    String key() {
        return reason.key();
    }

    WaitReason reason() {
        return reason;
    }

    @Nullable
    LogRef log() {
        return log;
    }

    /** Whether its time has come, and calls are being released until one is stopped again. */
    boolean releasing() {
        return releaseSize > 0;
    }

    void waitFor(WaitReason found, Runnable cancel) {
        cancelTimer.run();
        cancelTimer = cancel;
        reason = found;
        releaseSize = 0;
    }

    /** Releases the first calls, twice as many as last time, so that one free slot does not move a long line. */
    List<WaitingCall> release() {
        close();
        releaseSize = Math.min(GrantBatch.MOST_CALLS, Math.max(FIRST_RELEASE, 2 * releaseSize));
        List<WaitingCall> released = new ArrayList<>();
        while (released.size() < releaseSize && !unreleased.isEmpty()) {
            WaitingCall call = unreleased.pollFirstEntry().getValue();
            byDeadline.remove(call);
            released.add(call);
        }
        return released;
    }

    void close() {
        cancelTimer.run();
    }

    /** Where a call would stand. One that another limit took out of this line gets its position back. */
    WaitingCall.Position positionFor(WaitingCall call) {
        WaitingCall.Position earlier = call.earlierPosition(key());
        long slots = call.slotsIn(key());
        Rank rank = earlier != null && earlier.line() == this
                ? earlier.rank()
                : order.rankFor(call, slots, peers.of(key()));
        return new WaitingCall.Position(this, rank, slots);
    }

    void add(WaitingCall call, WaitingCall.Position position) {
        call.moveTo(position);
        order.add(call, position);
        takeBack(call, position);
    }

    /** A released call has been stopped here again. */
    void takeBack(WaitingCall call, WaitingCall.Position position) {
        unreleased.put(position.rank(), call);
        byDeadline.add(call);
    }

    /** Returns whether the call was waiting here, rather than released. */
    boolean remove(WaitingCall call, WaitingCall.Position position, boolean passOnTag) {
        order.remove(call, position, passOnTag);
        call.moveTo(null);
        byDeadline.remove(call);
        return unreleased.remove(position.rank()) != null;
    }

    /** Gives the turns of calls that left unserved to their flows. A long line does so less often, as it takes longer. */
    void fillVacancies(long now) {
        if (now >= nextFillAt) {
            nextFillAt = now + order.calls().size() / 50;
            order.fillVacancies((call, old) -> {
                if (unreleased.remove(old) != null) {
                    unreleased.put(Objects.requireNonNull(call.position()).rank(), call);
                }
            });
        }
    }

    boolean isEmpty() {
        return order.calls().isEmpty();
    }

    /** Whether the call that has left {@code position} was the first, and the line's due time too late for the next. */
    boolean nextCostsLessThan(WaitingCall.Position position) {
        Map.Entry<Rank, WaitingCall> next = unreleased.firstEntry();
        return next != null
                && position.rank().compareTo(next.getKey()) < 0
                && next.getValue().slotsIn(key()) < position.slots();
    }

    boolean hasUnreleased() {
        return !unreleased.isEmpty();
    }

    List<WaitingCall> calls() {
        return List.copyOf(order.calls().values());
    }

    /** A call that outranks all that wait here asks for itself, since it may use the reserve. */
    boolean stops(Precedence precedence) {
        return !unreleased.isEmpty()
                && !precedence.outranks(unreleased.firstKey().precedence());
    }

    /** The refusal for a call that would stand at {@code position}, or null if its turn can come in time. */
    @Nullable
    Refusal refusalAt(WaitingCall.Position position, long deadline, long now) {
        return refusal(position, order.slotsBefore(position.rank()) + aheadElsewhere(position), deadline, now);
    }

    /** When the turn at {@code position} is likely to come. */
    long likelyTurn(WaitingCall.Position position) {
        return turn(position, order.slotsBefore(position.rank()) + aheadElsewhere(position), true);
    }

    /** A call whose wait ends before any call can pass, if there is one. */
    @Nullable
    WaitingCall expiring() {
        return !byDeadline.isEmpty() && byDeadline.first().deadline() < reason.due() ? byDeadline.first() : null;
    }

    /** A long line is reviewed less often, since a review visits every call. */
    boolean wantsForecast(long now) {
        return log != null
                && (forecast == null
                        || now - forecast.readAt() >= 100 + order.calls().size() / 10);
    }

    void logHasTotal(long total) {
        spentSinceForecast = forecast == null ? 0 : Math.max(0, total - forecast.total());
    }

    /** Takes a new forecast, and refuses the calls whose turn it shows to come too late. */
    void review(ReleaseForecast fresh, long now, BiConsumer<WaitingCall, Refusal> refuse) {
        fillVacancies(now);
        forecast = fresh;
        spentSinceForecast = 0;
        // A replica's report still lists the calls that its last request was granted, whose slots are pending.
        long countedTwice = fresh.pending();
        long ahead = 0;
        for (WaitingCall call : calls()) {
            WaitingCall.Position position = Objects.requireNonNull(call.position());
            Refusal refusal = unreleased.containsKey(position.rank())
                    ? refusal(
                            position,
                            ahead + Math.max(0, aheadElsewhere(position) - countedTwice),
                            call.deadline() + REVIEW_TOLERANCE,
                            now)
                    : null;
            if (refusal == null) {
                ahead += position.slots();
            } else {
                refuse.accept(call, refusal);
            }
        }
    }

    LineReport report() {
        return order.report();
    }

    private @Nullable Refusal refusal(WaitingCall.Position position, long ahead, long deadline, long now) {
        return turn(position, ahead, false) <= deadline ? null : reason.refusal(now, turn(position, ahead, true));
    }

    private long aheadElsewhere(WaitingCall.Position position) {
        return peers.slotsBefore(
                key(), position.rank().precedence(), position.rank().tag());
    }

    private long turn(WaitingCall.Position position, long ahead, boolean late) {
        long earliest = reason.earliestTurn(ahead);
        if (forecast == null || ahead == 0) {
            return earliest;
        }
        long slots = spentSinceForecast + ahead + position.slots();
        boolean high = position.rank().precedence().isHigh();
        return Math.max(earliest, forecast.timeOfRoomFor(slots, position.slots(), high, times.countDelay(), late));
    }
}
