package dev.sluice.ratelimit.queue;

import dev.sluice.cluster.roster.Roster;
import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.ratelimit.rules.LimitRules;
import dev.sluice.ratelimit.rules.LogRef;
import dev.sluice.ratelimit.rules.SlotDemand;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The calls of one upstream that have no slot yet. Each is ready to be asked for, being asked for, or waiting in the
 * line of whatever is full. So a full log holds up only its own calls, and a free slot moves only the first few.
 */
public final class CallQueue {
    /** Bounds what one request says and reads about lines. Those of {@code per} values come last. */
    private static final int MOST_SHARED_LINES = 32;

    /** Every change to the roster stalls calls for a moment, and that must not count against {@code max-queue}. */
    private static final long STILL_BEING_ASKED_FOR = 100;

    private static final int MOST_REMEMBERED = 10_000;

    private final Loop loop;
    private final Runnable becameReady;
    private final PeerQueues peers;
    private final CallTimes times;
    private final TreeSet<WaitingCall> ready =
            new TreeSet<>(Comparator.comparing(WaitingCall::precedence).thenComparingLong(WaitingCall::readyOrder));
    private final List<WaitingCall> deferred = new ArrayList<>();
    private final QueueOccupancy queued = new QueueOccupancy();
    private final Map<String, BlockedCalls> lines = new HashMap<>();
    private final Set<BlockedCalls> unkeyedLines = new LinkedHashSet<>();
    private final Set<BlockedCalls> keyedLines = new LinkedHashSet<>();
    private final Set<BlockedCalls> releasing = new LinkedHashSet<>();

    /** Until when the logs of lately closed lines are full, oldest first. */
    private final Map<String, Long> fullUntil = new LinkedHashMap<>();
    /** The line that {@link #block} is adding calls to. It stays open even if refusals empty it for a moment. */
    private @Nullable BlockedCalls filling;

    private long sequence;
    private int maxQueue;
    private boolean changed;

    public CallQueue(Loop loop, int maxQueue, PeerQueues peers, CallTimes times, Runnable becameReady) {
        this.loop = loop;
        this.maxQueue = maxQueue;
        this.peers = peers;
        this.times = times;
        this.becameReady = becameReady;
    }

    /** The calls that have had to wait, and still do. Being asked for is not waiting. */
    public int queued() {
        return queued.size();
    }

    /** How many flows those calls belong to, counting each priority apart. */
    public int queuedFlows() {
        return queued.flows();
    }

    public boolean isEmpty() {
        return ready.isEmpty() && deferred.isEmpty() && queued.size() == 0;
    }

    public boolean hasReady() {
        return !ready.isEmpty();
    }

    /** Whether a call is ready, or will be when a line releases the next ones. */
    public boolean hasWork() {
        return !ready.isEmpty() || !releasing.isEmpty();
    }

    /** Whether any call waits for something that calls at other replicas can wait for too. */
    public boolean hasSharedLines() {
        return !unkeyedLines.isEmpty() || !keyedLines.isEmpty();
    }

    /** A {@code paused} call joins no limit's line, where it would be refused for the wrong cause. */
    public void enter(WaitingCall call, boolean paused) {
        call.enter(++sequence, loop.millis());
        BlockedCalls line = paused || lines.isEmpty() || meetsAFullLog(call) ? null : lineBefore(call);
        if (line == null) {
            makeReady(call);
        } else {
            join(call, line);
        }
    }

    /** The next calls to ask for, in order. */
    public List<WaitingCall> takeReady(int most) {
        List<WaitingCall> taken = new ArrayList<>(Math.min(most, ready.size()));
        while (taken.size() < most && !ready.isEmpty()) {
            taken.add(ready.pollFirst());
        }
        return taken;
    }

    /** Takes out the ready calls that pass a test. */
    public List<WaitingCall> takeReady(Predicate<WaitingCall> test) {
        List<WaitingCall> taken = ready.stream().filter(test).toList();
        taken.forEach(ready::remove);
        return taken;
    }

    /** Takes back calls that got no answer. */
    public void putBack(List<WaitingCall> calls) {
        calls.stream().filter(call -> !call.done()).forEach(ready::add);
    }

    /** Sets calls aside until {@link #resumeDeferred}. They count as being asked for. */
    public void defer(List<WaitingCall> calls) {
        deferred.addAll(calls);
    }

    public void resumeDeferred() {
        putBack(deferred);
        deferred.clear();
    }

    /** Has calls wait in the line for a reason, and refuses those whose turn would come too late. */
    public void block(List<WaitingCall> calls, WaitReason reason) {
        BlockedCalls existing = lines.get(reason.key());
        BlockedCalls line =
                existing != null ? existing : openLine(reason, calls.get(0).demand());
        if (existing == null || line.releasing() || reason.due() < line.reason().due()) {
            releasing.remove(line);
            line.waitFor(reason, loop.schedule(reason.due() - loop.millis(), () -> release(line)));
        }
        filling = line;
        for (WaitingCall call : calls) {
            WaitingCall.Position position = call.position();
            if (position != null && position.line() == line) {
                line.takeBack(call, position);
            } else if (!call.done()) {
                if (position != null) {
                    call.rememberPosition(position);
                    leaveLine(call, false);
                }
                join(call, line);
            }
        }
        filling = null;
        for (WaitingCall late = line.expiring(); late != null; late = line.expiring()) {
            refuse(late, line.reason().refusal(loop.millis(), likelyTurn(late)));
        }
        closeIfEmpty(line);
    }

    /**
     * As {@link #block}, for calls that a ledger has stopped after it had stopped {@code earlier} at the same log. They
     * were given that call's wait, so they ask again if they cost less and it does not wait ahead of them.
     */
    public void blockBehind(@Nullable WaitingCall earlier, List<WaitingCall> calls, WaitReason reason) {
        WaitReason itsReason = earlier == null ? null : earlier.waitReason();
        if (earlier != null
                && earlier.slotsIn(reason.key()) > calls.get(0).slotsIn(reason.key())
                && (itsReason == null || !itsReason.key().equals(reason.key()))) {
            putBack(calls);
        } else {
            block(calls, reason);
        }
    }

    /** Releases more calls from the lines whose first calls were not stopped again. */
    public void advance() {
        if (!releasing.isEmpty() && ready.size() < GrantBatch.MOST_CALLS) {
            List.copyOf(releasing).forEach(this::release);
        }
    }

    /** What a line waits for may have come early. */
    public void retry(String key) {
        BlockedCalls line = lines.get(key);
        if (line != null && !releasing.contains(line)) {
            release(line);
        }
    }

    public void retryAll() {
        if (!lines.isEmpty()) {
            List.copyOf(lines.keySet()).forEach(this::retry);
        }
    }

    /** Has every call in a line start again under new rules, in its present order. */
    public void reload(LimitRules rules) {
        maxQueue = rules.quota().maxQueue();
        for (BlockedCalls line : List.copyOf(lines.values())) {
            for (WaitingCall call : line.calls()) {
                if (leaveLine(call, false)) {
                    makeReady(call);
                }
            }
        }
        fullUntil.clear();
    }

    /** Counts the ready calls as queued while no ledger can be asked, and refuses those for which a refusal is given. */
    public void stall(Function<WaitingCall, @Nullable Refusal> refusals) {
        for (WaitingCall call : List.copyOf(ready)) {
            Refusal refusal = call.done() ? null : refusals.apply(call);
            if (refusal != null) {
                refuse(call, refusal);
            } else if (!call.done() && loop.millis() - call.enteredAt() > STILL_BEING_ASKED_FOR) {
                count(call);
            }
        }
    }

    public void grant(WaitingCall call, GrantedSlot slot) {
        leaveLine(call, false);
        forget(call);
        call.grant(slot);
    }

    public void refuse(WaitingCall call, Refusal refusal) {
        if (!call.done()) {
            forget(call);
            call.refuse(refusal);
        }
    }

    public void forget(WaitingCall call) {
        ready.remove(call);
        queued.remove(call);
        leaveLine(call, true);
    }

    /** Whether a line has changed since the last {@link #report}. */
    public boolean changedSinceReport() {
        return changed;
    }

    /** The lines, for other replicas' {@link PeerQueues}; null if there are none to read it. */
    public @Nullable Buffer report(boolean hasPeers) {
        changed = false;
        if (!hasPeers) {
            return null;
        }
        Map<String, LineReport> reports = new LinkedHashMap<>();
        if (hasSharedLines()) {
            sharedLines().forEach(line -> reports.put(line.key(), line.report()));
        }
        return PeerQueues.encode(reports);
    }

    /** The logs whose lines are due for a new forecast. */
    public List<LogRef> logsToForecast() {
        long now = loop.millis();
        return !hasSharedLines()
                ? List.of()
                : sharedLines()
                        .filter(line -> line.wantsForecast(now))
                        .map(BlockedCalls::log)
                        .toList();
    }

    /** A ledger has been read: a log's total, with a forecast if one was asked for. */
    public void observe(LogRef log, long total, @Nullable ReleaseForecast forecast) {
        BlockedCalls line = lines.get(log.key());
        if (line != null && forecast != null) {
            line.review(forecast, loop.millis(), this::refuse);
        } else if (line != null) {
            line.logHasTotal(total);
        }
    }

    private Stream<BlockedCalls> sharedLines() {
        return Stream.concat(unkeyedLines.stream(), keyedLines.stream()).limit(MOST_SHARED_LINES);
    }

    private BlockedCalls openLine(WaitReason reason, SlotDemand demand) {
        LogRef log = demand.costs().stream()
                .map(SlotDemand.Cost::log)
                .filter(each -> each.key().equals(reason.key()))
                .findFirst()
                .orElse(null);
        BlockedCalls line = new BlockedCalls(reason, log, peers, times);
        lines.put(reason.key(), line);
        if (log != null && log.scope().keyed()) {
            keyedLines.add(line);
        } else if (log != null || reason.key().equals(WaitReason.CONCURRENCY)) {
            unkeyedLines.add(line);
        }
        return line;
    }

    /** Such a call asks at once, so that it is refused for that log instead of first waiting in line for another. */
    private boolean meetsAFullLog(WaitingCall call) {
        for (SlotDemand.Cost cost : call.demand().costs()) {
            String key = cost.log().key();
            if (fullUntil.getOrDefault(key, Long.MIN_VALUE) > Math.max(loop.millis(), call.deadline())
                    && !lines.containsKey(key)) {
                return true;
            }
        }
        return false;
    }

    /** Of the lines that a new call would have to join, the one that moves last. */
    private @Nullable BlockedCalls lineBefore(WaitingCall call) {
        BlockedCalls latest = stopping(WaitReason.CONCURRENCY, call);
        for (SlotDemand.Cost cost : call.demand().costs()) {
            BlockedCalls line = stopping(cost.log().key(), call);
            if (line != null
                    && (latest == null || line.reason().due() > latest.reason().due())) {
                latest = line;
            }
        }
        return latest;
    }

    private @Nullable BlockedCalls stopping(String key, WaitingCall call) {
        BlockedCalls line = lines.get(key);
        return line != null && line.stops(call.precedence()) ? line : null;
    }

    private void join(WaitingCall call, BlockedCalls line) {
        WaitingCall.Position position = line.positionFor(call);
        Refusal refusal = line.refusalAt(position, call.deadline(), loop.millis());
        if (refusal != null) {
            refuse(call, refusal);
            return;
        }
        line.add(call, position);
        changed = true;
        if (line.releasing()) {
            releasing.add(line);
        }
        count(call);
    }

    private void count(WaitingCall call) {
        queued.add(call);
        if (queued.size() > maxQueue) {
            WaitingCall last = queued.firstToRefuse();
            WaitReason reason = last.waitReason();
            Refusal cause = reason == null
                    ? new Refusal(Problem.STATE_UNAVAILABLE, "", Roster.LEASE)
                    : reason.refusal(loop.millis(), likelyTurn(last));
            String detail = "The queue for this upstream is full. Send the call again after Retry-After.";
            forget(last);
            last.refuse(new Refusal(cause.problem(), detail, cause.retryAfterMillis()).withLimit(cause.limit()));
        }
    }

    private static long likelyTurn(WaitingCall call) {
        WaitingCall.Position position = Objects.requireNonNull(call.position());
        return position.line().likelyTurn(position);
    }

    private void makeReady(WaitingCall call) {
        call.readyAs(++sequence);
        ready.add(call);
    }

    private void release(BlockedCalls line) {
        line.fillVacancies(loop.millis());
        line.release().forEach(this::makeReady);
        if (line.hasUnreleased()) {
            releasing.add(line);
        } else {
            releasing.remove(line);
        }
        becameReady.run();
    }

    /** Returns whether the call was waiting in a line, rather than released or in none. */
    private boolean leaveLine(WaitingCall call, boolean unserved) {
        WaitingCall.Position position = call.position();
        if (position == null) {
            return false;
        }
        boolean wasWaiting = position.line().remove(call, position, unserved);
        changed = true;
        closeIfEmpty(position.line());
        if (unserved && wasWaiting && position.line().nextCostsLessThan(position)) {
            retry(position.line().key());
        }
        return wasWaiting;
    }

    private void closeIfEmpty(BlockedCalls line) {
        if (line.isEmpty() && line != filling && lines.remove(line.key(), line)) {
            releasing.remove(line);
            unkeyedLines.remove(line);
            keyedLines.remove(line);
            line.close();
            fullUntil.remove(line.key());
            if (line.log() != null && line.reason().due() > loop.millis()) {
                fullUntil.put(line.key(), line.reason().due());
            }
            if (fullUntil.size() > MOST_REMEMBERED) {
                fullUntil.remove(fullUntil.keySet().iterator().next());
            }
        }
    }
}
