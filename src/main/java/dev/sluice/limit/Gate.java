package dev.sluice.limit;

import dev.sluice.call.Loop;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.seat.Seat;
import dev.sluice.seat.Tenant;
import dev.sluice.seat.View;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongFunction;

/**
 * Lets one upstream's calls through as its limits allow. It lives on the coordinator.
 *
 * <p>One request to the ledger is under way at a time, and asks for all the calls that have come meanwhile. So the
 * busier a replica is, the fewer requests it makes for each call, and it never takes a slot that no call waits for.
 */
final class Gate implements Tenant {
    /** The most calls in one request. */
    static final int ROUND = 256;

    /** How long a call is held, whatever its {@code max-wait}, while the replicas agree who grants. */
    private static final long SETTLING_GRACE = 1500;

    private static final long SETTLING_POLL = 20;
    private static final long SETTLE_DELAY = 10;
    private static final long MOST_YIELD = 4;
    private static final int MERGES_PER_SCRIPT = 64;

    private final Loop loop;
    private final Seat seat;
    private final Ledger ledger;
    private final Copies copies = new Copies();
    private final Allowances allowances;
    private final SharedSource shared;
    private final ShareSource share;
    private final WaitingRoom room;
    private final Usage usage;
    private final long startedAt;

    private Seat.Mode mode = Seat.Mode.SETTLING;
    private View view;
    private boolean paused;
    private boolean asking;
    private boolean pumpDue;
    private boolean timerSet;
    private boolean flushDue;
    private long inFlight;
    private long dryRounds;

    Gate(Rules rules, Seat seat, Ledger ledger, Loop loop, Caution caution) {
        this.loop = loop;
        this.seat = seat;
        this.ledger = ledger;
        startedAt = loop.millis();
        allowances = new Allowances(rules, seat, copies, caution, startedAt);
        shared = new SharedSource(ledger, seat, loop, allowances, copies);
        share = new ShareSource(seat, loop, allowances, shared::otherPlaces);
        room = new WaitingRoom(loop, rules.quota().maxQueue(), this::pumpSoon);
        usage = new Usage(loop);
        view = seat.view();
    }

    void enter(Waiter waiter) {
        waiter.follow(rules());
        if (!waiter.done()) {
            room.enter(waiter);
            pumpSoon();
        }
    }

    void leave(Waiter waiter) {
        room.refuse(waiter, Refusal.callerLeft());
    }

    /** The partner has the call, so its slot counts from {@code at}. */
    void answered(Slot slot, long at) {
        Settlements settlements = slot.settlements();
        if (settlements != null) {
            for (Account account : slot.demand().accounts()) {
                settlements.answered(account, slot.stamp(), slot.demand().cost(), at);
            }
            // Far from the limit, the news can wait for the next request or heartbeat.
            if (usage.tight() && !flushDue) {
                flushIn(SETTLE_DELAY);
            }
        }
    }

    /** The call was not written. */
    void refund(Slot slot) {
        Settlements settlements = slot.settlements();
        if (settlements != null) {
            for (Account account : slot.demand().accounts()) {
                settlements.refunded(account, slot.stamp(), slot.demand().cost());
                room.retry(account.key());
            }
            flushDue = true;
            pumpSoon();
        }
    }

    /** The call is no longer in flight. */
    void vacate(Slot slot) {
        if (slot.place()) {
            inFlight--;
            flushDue = true;
            room.retry(Obstacle.PLACES);
            pumpSoon();
        }
    }

    void reload(Rules rules) {
        allowances.reload(rules, loop.millis());
        copies.retain(rules);
        usage.retain(rules);
        room.reload(rules);
        shared.refresh();
        pumpSoon();
    }

    /** Whether no call waits or holds a place. */
    boolean idle() {
        return !asking && !room.hasReady() && room.queued() == 0 && inFlight == 0;
    }

    Rules rules() {
        return allowances.rules();
    }

    Seat seat() {
        return seat;
    }

    Usage usage() {
        return usage;
    }

    int queued() {
        return room.queued();
    }

    long inFlight() {
        return inFlight + shared.otherPlaces().stream().reduce(0L, Long::sum);
    }

    @Override
    public Future<Void> writeBack(String epoch, boolean lost) {
        List<LongFunction<Ledger.History>> histories = share.histories();
        if (lost) {
            histories.addAll(copies.olderThan(epoch));
        }
        return merge(epoch, histories).compose(merged -> shared.report(inFlight));
    }

    @Override
    public long copiedAt() {
        return copies.oldest(rules().unkeyed(), loop.millis(), startedAt - reach());
    }

    @Override
    public long reach() {
        return rules().reach();
    }

    @Override
    public void seatChanged() {
        Seat.Mode now = seat.mode();
        boolean wasPaused = paused;
        paused = seat.pauses().any();
        // Estates shrink with time, and a pause may have been lifted by hand.
        if (now != mode || !view.equals(seat.view()) || !view.estates().isEmpty() || wasPaused) {
            room.retryAll();
        }
        mode = now;
        view = seat.view();
        copies.forgetOldest(loop.millis());
        shared.refresh();
        flushDue = flushDue || !shared.settlements().isEmpty();
        pumpSoon();
    }

    private Future<Void> merge(String epoch, List<LongFunction<Ledger.History>> histories) {
        Future<Void> merged = Future.succeededFuture();
        for (int i = 0; i < histories.size(); i += MERGES_PER_SCRIPT) {
            var part = histories.subList(i, Math.min(histories.size(), i + MERGES_PER_SCRIPT));
            merged = merged.compose(ignored -> {
                long now = loop.millis();
                return ledger.merge(
                        epoch, part.stream().map(history -> history.apply(now)).toList());
            });
        }
        return merged;
    }

    // Going round the loop first lets the calls that have already arrived share the request.
    private void pumpSoon() {
        if (!pumpDue && !asking) {
            pumpDue = true;
            loop.execute(this::pump);
        }
    }

    private void flushIn(long millis) {
        if (!timerSet) {
            timerSet = true;
            loop.schedule(millis, () -> {
                timerSet = false;
                flushDue = flushDue
                        || !shared.settlements().isEmpty()
                        || !share.settlements().isEmpty();
                pumpSoon();
            });
        }
    }

    private void pump() {
        pumpDue = false;
        if (asking) {
            return;
        }
        room.advance();
        Seat.Mode now = seat.mode();
        if (now == Seat.Mode.SHARED) {
            ask(shared, shared.refreshDue());
        } else if (now == Seat.Mode.SHARE && rules().quota().shares()) {
            ask(share, false);
        } else if (room.hasReady()) {
            stall(now == Seat.Mode.SETTLING && (rules().quota().shares() || !seat.failing()));
        }
    }

    private void ask(Source source, boolean anyway) {
        List<Waiter> waiters = room.takeReady(ROUND);
        waiters.removeIf(waiter -> !needsLedger(waiter) || !fits(waiter, source));
        if (waiters.isEmpty() && !anyway && !flushDue) {
            if (room.hasWork()) {
                pumpSoon();
            }
            return;
        }
        asking = true;
        flushDue = false;
        Round round = new Round(waiters);
        long validUntil = loop.millis() + rules().permitLife();
        boolean place = rules().quota().concurrency() > 0;
        source.ask(round, inFlight).onComplete(result -> {
            if (result.succeeded()) {
                usage.note(round, result.result());
                deal(
                        round,
                        result.result(),
                        demand -> new Slot(demand, validUntil, result.result().stamp(), source.settlements(), place));
            } else {
                room.putBack(waiters);
                seat.doubt();
            }
            asking = false;
            if (room.hasWork() || flushDue || (shared.refreshDue() && seat.mode() == Seat.Mode.SHARED)) {
                pumpSoon();
            }
        });
    }

    /** Deals with a call that is paused or has nothing to spend. */
    private boolean needsLedger(Waiter waiter) {
        waiter.follow(rules());
        if (waiter.done()) {
            room.forget(waiter);
            return false;
        }
        Demand demand = waiter.demand();
        for (int i = 0; seat.pauses().any() && i < demand.pauseKeys().size(); i++) {
            long remaining = seat.pauses().remaining(demand.pauseKeys().get(i));
            if (remaining > 0) {
                room.block(List.of(waiter), Obstacle.pause(demand.pauseKeys().get(i), loop.millis() + remaining));
                return false;
            }
        }
        if (demand.accounts().isEmpty() && !demand.enforced()) {
            room.grant(waiter, Slot.uncounted(demand));
            return false;
        }
        return true;
    }

    private boolean fits(Waiter waiter, Source source) {
        for (Account account : waiter.demand().accounts()) {
            if (account.scope().per() != null && !source.hasRoomFor(account.key())) {
                if (waiter.demand().enforced()) {
                    String detail = "Too many different `per` values are being counted. Send the call again later.";
                    room.refuse(waiter, new Refusal(Problem.OVERLOADED, detail, Seat.LEASE));
                } else {
                    room.grant(waiter, Slot.uncounted(waiter.demand()));
                }
                return false;
            }
        }
        return true;
    }

    private void deal(Round round, Ledger.Reply reply, Function<Demand, Slot> slots) {
        if (!round.asks().isEmpty()) {
            dryRounds = reply.grants().stream().anyMatch(grant -> grant.count() > 0) ? 0 : dryRounds + 1;
            room.yieldFor(seat.members().size() > 1 ? Math.max(0, MOST_YIELD - 2 * dryRounds) : 0);
        }
        for (int i = 0; i < round.groups().size(); i++) {
            List<Waiter> group = round.groups().get(i);
            Ledger.Grant grant = reply.grants().get(i);
            Slot slot = slots.apply(group.get(0).demand());
            inFlight += slot.place() ? grant.count() : 0;
            for (Waiter waiter : group.subList(0, grant.count())) {
                if (waiter.done()) {
                    refund(slot);
                    vacate(slot);
                } else {
                    room.grant(waiter, slot);
                }
            }
            if (grant.count() < group.size()) {
                room.block(
                        group.subList(grant.count(), group.size()),
                        Obstacle.of(round.asks().get(i), grant, round, loop.millis()));
            }
        }
    }

    /** Nobody can be asked. Calls wait if that is for a moment, and are refused if not. */
    private void stall(boolean briefly) {
        for (Waiter waiter :
                room.takeReady(waiter -> seat.pauses().any() || !waiter.demand().enforced())) {
            if (!needsLedger(waiter)) {
                continue;
            }
            if (waiter.demand().enforced()) {
                room.putBack(List.of(waiter));
            } else {
                room.grant(waiter, Slot.uncounted(waiter.demand()));
            }
        }
        long now = loop.millis();
        String detail =
                "Redis is not available, so the limits cannot be checked. Send the call again after Retry-After.";
        Refusal unavailable = new Refusal(Problem.STATE_UNAVAILABLE, detail, Seat.LEASE);
        room.stall(waiter -> {
            Obstacle obstacle = waiter.lastObstacle();
            if (briefly && obstacle != null) {
                return now > waiter.deadline() ? obstacle.refusal(now, 0) : null;
            }
            return briefly && now <= Math.max(waiter.deadline(), waiter.enteredAt() + SETTLING_GRACE)
                    ? null
                    : unavailable;
        });
        if (room.hasWork()) {
            flushIn(SETTLING_POLL);
            if (!seat.failing()) {
                seat.doubt();
            }
        }
    }
}
