package dev.sluice.ratelimit;

import dev.sluice.cluster.membership.Seat;
import dev.sluice.cluster.membership.SeatListener;
import dev.sluice.cluster.roster.RosterView;
import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.ratelimit.ledger.PendingSettlements;
import dev.sluice.ratelimit.ledger.SlotLedger;
import dev.sluice.ratelimit.pause.Pauses;
import dev.sluice.ratelimit.queue.CallQueue;
import dev.sluice.ratelimit.queue.CallTimes;
import dev.sluice.ratelimit.queue.GrantBatch;
import dev.sluice.ratelimit.queue.GrantedSlot;
import dev.sluice.ratelimit.queue.PeerQueues;
import dev.sluice.ratelimit.queue.WaitReason;
import dev.sluice.ratelimit.queue.WaitingCall;
import dev.sluice.ratelimit.rules.LimitRules;
import dev.sluice.ratelimit.rules.SlotDemand;
import dev.sluice.ratelimit.source.FallbackSlotSource;
import dev.sluice.ratelimit.source.LedgerWriteBack;
import dev.sluice.ratelimit.source.RedisSlotSource;
import dev.sluice.ratelimit.source.SlotSource;
import dev.sluice.ratelimit.unseen.UnseenUsage;
import dev.sluice.ratelimit.unseen.WindowAllowances;
import io.vertx.core.Future;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntSupplier;

/**
 * Lets one upstream's calls through as its limits allow. It lives on the coordinator.
 *
 * <p>One request to the ledger is under way at a time, and asks for all the calls that have come meanwhile. So the
 * busier a replica is, the fewer requests it makes for each call, and it never takes a slot that no call waits for.
 */
public final class UpstreamLimiter implements SeatListener {
    /** How long a call is held, whatever its {@code max-wait}, while the replicas agree who may grant what. */
    private static final long SETTLING_GRACE = 1500;

    private static final long SETTLING_POLL = 20;

    /** How long settlements and changes to the queue may wait for a request to go with. */
    private static final long FLUSH_DELAY = 10;

    /** Older knowledge of the other replicas' queues is read again before it decides whose turn it is. */
    private static final long PEERS_FRESH_FOR = 25;

    private final Loop loop;
    private final Seat seat;
    private final boolean clustered;
    private final Pauses pauses;
    private final WindowAllowances allowances;
    private final RedisSlotSource shared;
    private final FallbackSlotSource fallback;
    private final LedgerWriteBack writeBack;
    private final PeerQueues peers = new PeerQueues();
    private final CallTimes times = new CallTimes();
    private final CallQueue queue;
    private final LimitUsage usage;

    private Seat.Mode mode = Seat.Mode.SETTLING;
    private RosterView view;
    private boolean paused;
    private boolean asking;
    private boolean dispatchScheduled;
    private boolean flushScheduled;
    private boolean flushDue;
    private boolean peersJustRead;
    private long peersReadAt;
    private long inFlight;

    /**
     * Attaches itself to a seat that has not started.
     *
     * @param clustered false on a single node
     * @param upstreams gives how many this replica has
     */
    public UpstreamLimiter(
            LimitRules rules,
            Seat seat,
            SlotLedger ledger,
            Loop loop,
            UnseenUsage unseen,
            boolean clustered,
            IntSupplier upstreams) {
        this.loop = loop;
        this.seat = seat;
        this.clustered = clustered;
        allowances = new WindowAllowances(rules, seat, unseen, loop, clustered);
        shared = new RedisSlotSource(ledger, seat, loop, allowances, upstreams);
        fallback = new FallbackSlotSource(seat, loop, allowances, shared::othersInFlight);
        writeBack = new LedgerWriteBack(ledger, shared, fallback, allowances.snapshots(), loop);
        queue = new CallQueue(loop, rules.quota().maxQueue(), peers, times, this::dispatchSoon);
        usage = new LimitUsage(loop);
        view = seat.view();
        pauses = new Pauses(loop, seat::time, () -> {
            seat.hurry();
            seatChanged();
        });
        seat.addListener(this);
        seat.addAttachment(pauses);
        if (clustered) {
            seat.addAttachment(allowances.ceilings());
        }
    }

    public void enter(WaitingCall call) {
        call.follow(rules());
        if (!call.done()) {
            queue.enter(call, pauses.anyOf(call.demand().pauseKeys()));
            flushIfQueueChanged();
            dispatchSoon();
        }
    }

    public void leave(WaitingCall call) {
        queue.refuse(call, Refusal.callerLeft());
        flushIfQueueChanged();
    }

    /** The partner surely has the call, so its slot counts from {@code at}. */
    public void arrived(GrantedSlot slot, long at) {
        PendingSettlements settlements = slot.settlements();
        if (settlements != null) {
            slot.demand().costs().forEach(cost -> settlements.answered(cost.log(), slot.stamp(), cost.slots(), at));
            times.startedToCountAfter(at - slot.askedAt());
            // Far from the limit, the settlement can wait for the next request or heartbeat.
            if (usage.tight()) {
                flushIn(FLUSH_DELAY);
            }
        }
    }

    /** The call was not written. */
    public void refund(GrantedSlot slot) {
        PendingSettlements settlements = slot.settlements();
        if (settlements != null) {
            for (SlotDemand.Cost cost : slot.demand().costs()) {
                settlements.refunded(cost.log(), slot.stamp(), cost.slots());
                queue.retry(cost.log().key());
            }
            flushDue = true;
            dispatchSoon();
        }
    }

    /** The call is no longer in flight. */
    public void finished(GrantedSlot slot) {
        if (slot.concurrent()) {
            inFlight--;
            times.finishedAfter(loop.millis() - slot.askedAt());
            flushDue = true;
            queue.retry(WaitReason.CONCURRENCY);
            dispatchSoon();
        }
    }

    public void reload(LimitRules rules) {
        allowances.reload(rules, loop.millis());
        usage.retain(rules);
        queue.reload(rules);
        shared.refresh();
        dispatchSoon();
    }

    public LimitRules rules() {
        return allowances.rules();
    }

    /** Any thread may read them. */
    public Pauses pauses() {
        return pauses;
    }

    /** Whether no call waits for a slot or counts toward {@code concurrency}. */
    boolean idle() {
        return !asking && queue.isEmpty() && inFlight == 0;
    }

    Seat seat() {
        return seat;
    }

    LimitUsage usage() {
        return usage;
    }

    int queued() {
        return queue.queued();
    }

    int queuedFlows() {
        return queue.queuedFlows();
    }

    /** Over all replicas. */
    long inFlight() {
        return inFlight + shared.othersInFlight().stream().reduce(0L, Long::sum);
    }

    @Override
    public Future<Void> writeBack(String epoch, boolean lost) {
        return writeBack.run(epoch, lost, () -> inFlight);
    }

    @Override
    public long snapshotAt() {
        return allowances.snapshotAt(loop.millis());
    }

    @Override
    public long retention() {
        return rules().retention();
    }

    @Override
    public void seatChanged() {
        Seat.Mode now = seat.mode();
        boolean wasPaused = paused;
        paused = pauses.any();
        // Orphaned grants count for less as time passes, and a pause may have been ended by hand.
        if (now != mode || !view.equals(seat.view()) || !view.orphanedGrants().isEmpty() || wasPaused) {
            queue.retryAll();
            shared.refresh();
        }
        mode = now;
        view = seat.view();
        queue.resumeDeferred();
        allowances.snapshots().forgetOldest(loop.millis());
        shared.refreshOnHeartbeat();
        flushDue = flushDue || !shared.settlements().isEmpty() || queue.hasSharedLines();
        dispatchSoon();
    }

    // Going round the loop first lets the calls that have already arrived share the request.
    private void dispatchSoon() {
        if (!dispatchScheduled && !asking) {
            dispatchScheduled = true;
            loop.execute(this::dispatch);
        }
    }

    /** Other replicas need to know of a changed queue, and a new line needs a forecast. */
    private void flushIfQueueChanged() {
        if (queue.changedSinceReport()) {
            flushIn(FLUSH_DELAY);
        }
    }

    private void flushIn(long millis) {
        if (!flushScheduled) {
            flushScheduled = true;
            loop.schedule(millis, () -> {
                flushScheduled = false;
                flushDue = flushDue
                        || queue.changedSinceReport()
                        || !shared.settlements().isEmpty()
                        || !fallback.settlements().isEmpty();
                dispatchSoon();
            });
        }
    }

    private void dispatch() {
        dispatchScheduled = false;
        if (asking) {
            return;
        }
        queue.advance();
        Seat.Mode now = seat.mode();
        boolean shares = rules().quota().shares();
        if (now == Seat.Mode.SHARED) {
            boolean readPeersFirst = queue.hasReady() && peersMayBeStale();
            peersJustRead = readPeersFirst;
            ask(shared, readPeersFirst ? List.of() : nextCalls(shared), readPeersFirst || shared.refreshDue());
        } else if (now == Seat.Mode.SHARE && shares) {
            peers.update(List.of());
            ask(fallback, nextCalls(fallback), false);
        } else if (queue.hasReady()) {
            stall(now == Seat.Mode.SETTLING && (shares || !seat.failing()));
        }
    }

    private boolean peersMayBeStale() {
        return !peersJustRead
                && hasPeers()
                && (queue.hasSharedLines() || !peers.isEmpty())
                && loop.millis() > peersReadAt + PEERS_FRESH_FOR;
    }

    private boolean hasPeers() {
        return clustered && seat.members().size() > 1;
    }

    private List<WaitingCall> nextCalls(SlotSource source) {
        List<WaitingCall> calls = queue.takeReady(GrantBatch.MOST_CALLS);
        calls.removeIf(call -> !needsLedger(call) || !fitsInLedger(call, source));
        return calls;
    }

    private void ask(SlotSource source, List<WaitingCall> calls, boolean evenWithoutCalls) {
        if (calls.isEmpty() && !evenWithoutCalls && !flushDue) {
            flushIfQueueChanged();
            if (queue.hasWork()) {
                dispatchSoon();
            }
            return;
        }
        asking = true;
        flushDue = false;
        LimitRules rules = rules();
        int concurrency = rules.quota().concurrency();
        long askedAt = loop.millis();
        GrantBatch batch = new GrantBatch(calls, queue.logsToForecast(), peers, concurrency);
        long likelyWait = concurrency == 0 ? 0 : times.duration() * (1L + queue.queued() / concurrency);
        var load =
                new SlotSource.Load(inFlight, likelyWait, queue.report(hasPeers()), calls.isEmpty() || usage.tight());
        source.ask(batch, load).onComplete(result -> {
            if (result.succeeded()) {
                long stamp = result.result().reply().stamp();
                long validUntil = askedAt + rules.permitLife();
                apply(
                        batch,
                        result.result(),
                        demand -> new GrantedSlot(
                                demand,
                                askedAt,
                                validUntil,
                                rules.margin(),
                                stamp,
                                source.settlements(),
                                concurrency > 0));
            } else {
                queue.putBack(calls);
                seat.recheck();
            }
            asking = false;
            flushIfQueueChanged();
            if (queue.hasWork() || flushDue || (shared.refreshDue() && seat.mode() == Seat.Mode.SHARED)) {
                dispatchSoon();
            }
        });
    }

    /** Takes care of a call that is paused or has nothing to spend, and returns false for it. */
    private boolean needsLedger(WaitingCall call) {
        call.follow(rules());
        if (call.done()) {
            queue.forget(call);
            return false;
        }
        SlotDemand demand = call.demand();
        if (pauses.anyOf(demand.pauseKeys())) {
            String longest = Collections.max(demand.pauseKeys(), Comparator.comparingLong(pauses::remaining));
            queue.block(List.of(call), WaitReason.pause(longest, loop.millis() + pauses.remaining(longest)));
            return false;
        }
        if (demand.costs().isEmpty() && !demand.enforced()) {
            queue.grant(call, GrantedSlot.uncounted(demand));
            return false;
        }
        return true;
    }

    private boolean fitsInLedger(WaitingCall call, SlotSource source) {
        for (SlotDemand.Cost cost : call.demand().costs()) {
            if (cost.log().scope().keyed() && !source.hasRoomFor(cost.log().key())) {
                if (call.demand().enforced()) {
                    String detail = "Too many different `per` values are being counted. Send the call again later.";
                    queue.refuse(call, new Refusal(Problem.OVERLOADED, detail, Seat.LEASE));
                } else {
                    queue.grant(call, GrantedSlot.uncounted(call.demand()));
                }
                return false;
            }
        }
        return true;
    }

    private void apply(GrantBatch batch, SlotSource.Outcome outcome, Function<SlotDemand, GrantedSlot> slots) {
        SlotLedger.Reply reply = outcome.reply();
        usage.note(batch, reply);
        peers.update(reply.queueReports());
        peersReadAt = loop.millis();
        for (int i = 0; i < batch.groups().size(); i++) {
            grant(batch.groups().get(i).subList(0, reply.grants().get(i).count()), slots);
        }
        for (int i = 0; i < batch.logs().size(); i++) {
            queue.observe(
                    batch.logs().get(i),
                    reply.readings().get(i).total(),
                    outcome.forecasts().get(i));
        }
        Map<String, WaitingCall> firstStopped = new HashMap<>();
        for (int i = 0; i < batch.groups().size(); i++) {
            List<WaitingCall> group = batch.groups().get(i);
            List<WaitingCall> rest = group.subList(reply.grants().get(i).count(), group.size());
            WaitReason reason = outcome.reasons().get(i);
            if (rest.isEmpty()) {
                continue;
            }
            if (reason == null) {
                awaitCeiling(rest);
            } else {
                queue.blockBehind(firstStopped.get(reason.key()), rest, reason);
                rest.get(0)
                        .demand()
                        .costs()
                        .forEach(cost -> firstStopped.putIfAbsent(cost.log().key(), rest.get(0)));
            }
        }
    }

    private void grant(List<WaitingCall> calls, Function<SlotDemand, GrantedSlot> slots) {
        if (calls.isEmpty()) {
            return;
        }
        GrantedSlot slot = slots.apply(calls.get(0).demand());
        inFlight += slot.concurrent() ? calls.size() : 0;
        for (WaitingCall call : calls) {
            // Other replicas leave slots free for a call until they hear that it no longer waits.
            flushDue = flushDue || (call.waitReason() != null && !peers.isEmpty());
            if (call.done()) {
                refund(slot);
                finished(slot);
            } else {
                queue.grant(call, slot);
            }
        }
    }

    /** The limits have room, and the calls go once the other replicas have learned of a higher ceiling. */
    private void awaitCeiling(List<WaitingCall> calls) {
        calls.stream().filter(this::graceHasEnded).forEach(call -> queue.refuse(call, redisUnavailable()));
        queue.defer(calls);
        seat.hurry();
    }

    /** No ledger can be asked. Calls wait if that is only {@code briefly}, and are refused if not. */
    private void stall(boolean briefly) {
        for (WaitingCall call :
                queue.takeReady(ready -> pauses.any() || !ready.demand().enforced())) {
            if (!needsLedger(call)) {
                continue;
            }
            if (call.demand().enforced()) {
                queue.putBack(List.of(call));
            } else {
                queue.grant(call, GrantedSlot.uncounted(call.demand()));
            }
        }
        long now = loop.millis();
        queue.stall(call -> {
            WaitReason reason = call.waitReason();
            if (briefly && reason != null) {
                return now > call.deadline() ? reason.refusal(now, reason.due()) : null;
            }
            return briefly && !graceHasEnded(call) ? null : redisUnavailable();
        });
        if (queue.hasWork()) {
            flushIn(SETTLING_POLL);
            if (!seat.failing()) {
                seat.recheck();
            }
        }
    }

    private boolean graceHasEnded(WaitingCall call) {
        return loop.millis() > Math.max(call.deadline(), call.enteredAt() + SETTLING_GRACE);
    }

    private static Refusal redisUnavailable() {
        String detail =
                "Redis is not available, so the limits cannot be checked. Send the call again after Retry-After.";
        return new Refusal(Problem.STATE_UNAVAILABLE, detail, Seat.LEASE);
    }
}
