package dev.sluice.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.policy.Route;
import dev.sluice.policy.Upstream;
import dev.sluice.seat.Identity;
import dev.sluice.seat.MemorySeatStore;
import dev.sluice.seat.Pauses;
import dev.sluice.seat.Seat;
import dev.sluice.seat.Server;
import dev.sluice.testing.FakeLoop;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** One node's queue, on a fake clock. Every granted call is answered at once unless a test holds it. */
class GateTest {
    private final FakeLoop loop = new FakeLoop();
    private Upstream upstream;
    private Gate gate;
    private boolean answering = true;

    @Test
    void callsPastTheLimitWaitTheirTurn() {
        open("limits: [2/s]");
        List<Asked> calls = ask(5, 0, 5000);
        loop.advance(3000);

        assertThat(calls).extracting(call -> call.waited / 1000).containsExactly(0L, 0L, 1L, 1L, 2L);
    }

    @Test
    void aCallThatCannotMakeItIsRefusedAtOnceWithTheTrueWait() {
        open("limits: [2/min]");
        ask(2, 0, 0);
        loop.advance(15_000);
        Asked late = ask(1, 0, 5000).get(0);

        assertThat(late.waited).isZero();
        assertThat(late.refusal.problem()).isEqualTo(Problem.RATE_LIMITED);
        loop.advance(late.refusal.retryAfterMillis() - 1);
        assertThat(ask(1, 0, 0).get(0).slot).isNull();
        loop.advance(1);
        assertThat(ask(1, 0, 0).get(0).slot).isNotNull();
    }

    @Test
    void soIsOneWithTooManyAheadOfIt() {
        open("limits: [2/s]");
        List<Asked> calls = ask(10, 0, 2500);

        assertThat(calls.subList(0, 6)).allMatch(call -> call.refusal == null);
        assertThat(calls.subList(6, 10))
                .extracting(call -> call.refusal.retryAfterMillis() / 1000)
                .containsOnly(3L);
    }

    @Test
    void aSlowAnswerKeepsItsSlotUntilTheMarginEnds() {
        open("limits: [1/s]\nmargin: 2s");
        answering = false;
        List<Asked> calls = ask(2, 0, 5000);
        loop.advance(5000);

        assertThat(calls.get(1).waited).isBetween(3250L, 3400L);
    }

    @Test
    void highPriorityGoesFirstAndMayUseTheReserve() {
        open("limits: [5/s]\nreserve: 20%\nroutes: [{match: /low, priority: low}, {match: /high, priority: high}]");
        List<Asked> low = ask(8, 0, 5000);
        List<Asked> high = ask(3, 1, 5000);
        loop.advance(3000);

        assertThat(high).extracting(call -> call.waited / 1000).containsExactly(0L, 1L, 1L);
        assertThat(low).extracting(call -> call.waited / 1000).containsExactly(0L, 0L, 0L, 0L, 1L, 1L, 2L, 2L);
    }

    @Test
    void aFullQueueRefusesItsLowestPriority() {
        open("limits: [1/s]\nmax-queue: 2\nroutes: [{match: /low, priority: low}, {match: /high, priority: high}]");
        List<Asked> low = ask(3, 0, 9000);
        Asked high = ask(1, 1, 9000).get(0);
        loop.advance(4000);

        assertThat(low.get(2).refusal.detail()).contains("queue");
        assertThat(low.get(1).waited).isGreaterThan(high.waited);
    }

    @Test
    void aFullKeyHoldsUpNoOtherAndCallsWithoutAValueShareOne() {
        open("limits: [{rate: 1/s, per: 'header:Merchant-Id'}]");
        List<Asked> calls = Stream.of("busy", "busy", "busy", "quiet", null, null)
                .map(merchant -> enter(0, merchant, 5000))
                .toList();
        loop.advance(3000);

        assertThat(calls).extracting(call -> call.waited / 1000).containsExactly(0L, 1L, 2L, 0L, 0L, 1L);
    }

    @Test
    void aRouteSpendsItsCostInItsOwnLimitsAndTheUpstreams() {
        open("limits: [10/min]\nroutes: [{match: /costly, cost: 3, limits: [7/min]}]");

        assertThat(ask(3, 0, 0)).filteredOn(call -> call.slot != null).hasSize(2);
        assertThat(ask(9, 1, 0)).filteredOn(call -> call.slot != null).hasSize(4);
    }

    @Test
    void aCallerThatLeavesFreesItsPlaceAndSpendsNothing() {
        open("limits: [1/s]");
        List<Asked> calls = ask(3, 0, 5000);
        gate.leave(calls.get(1).waiter);
        assertThat(gate.queued()).isEqualTo(1);
        loop.advance(3000);

        assertThat(calls.get(1).slot).isNull();
        assertThat(calls.get(2).waited / 1000).isEqualTo(1);
    }

    @Test
    void aRefundedSlotGoesToTheNextCallAtOnce() {
        open("limits: [1/s]");
        answering = false;
        List<Asked> calls = ask(2, 0, 5000);
        gate.refund(calls.get(0).slot);
        loop.advance(0);

        assertThat(calls.get(1).slot).isNotNull();
    }

    @Test
    void aReloadKeepsWaitingCallsAndWhatWasSpent() {
        open("limits: [2/min]");
        List<Asked> calls = ask(6, 0, 600_000);
        reload("limits: [100/s, 5/2min]");
        loop.advance(200_000);

        assertThat(calls).extracting(call -> call.waited / 1000).containsExactly(0L, 0L, 0L, 0L, 0L, 120L);
    }

    @Test
    void anAnswerFromBeforeAReloadDoesNotShortenTheHistory() {
        open("limits: [{rate: 9/s, per: 'header:Merchant-Id'}]");
        answering = false;
        Slot early = ask(1, 0, 0).get(0).slot;
        reload("limits: [{rate: 3/min, per: 'header:Merchant-Id'}]");
        ask(2, 0, 0);
        gate.answered(early, loop.millis());
        loop.advance(20_000);

        assertThat(ask(1, 0, 0).get(0).slot).isNull();
    }

    @Test
    void spreadSpacesCallsEvenly() {
        open("limits: [{rate: 1000/min, spread: true}]");
        List<Asked> calls = ask(4, 0, 5000);
        loop.advance(1000);

        assertThat(calls).extracting(call -> call.waited).containsExactly(0L, 60L, 120L, 180L);
    }

    @Test
    void aShadowLimitCountsAndHoldsNothingBack() {
        open("limits: [{rate: 2/s, shadow: true}]");
        Scope scope = gate.rules().scopes().iterator().next();

        assertThat(ask(5, 0, 0)).allMatch(call -> call.slot != null);
        assertThat(gate.usage().level(scope, scope.windows().get(0)).shadowed()).isEqualTo(3);
    }

    @Test
    void aFixedWindowOpensOnTheClock() {
        open("limits: [{rate: 1/day, window: fixed, zone: Asia/Seoul}]");

        assertThat(ask(2, 0, 0).get(1).refusal.retryAfterMillis() + loop.millis())
                .isEqualTo(Duration.ofHours(15).toMillis());
    }

    @Test
    void aCallWaitsForAPlace() {
        open("concurrency: 2");
        List<Asked> calls = ask(3, 0, 5000);
        loop.advance(700);
        gate.vacate(calls.get(0).slot);
        loop.advance(0);

        assertThat(calls).extracting(call -> call.waited).containsExactly(0L, 0L, 700L);
    }

    @Test
    void aPauseHoldsCallsThatCanWaitUntilItIsLifted() {
        open("limits: [9/s]");
        gate.seat().pauses().pause(Pauses.ALL, 4000);
        Asked hasty = ask(1, 0, 1000).get(0);
        Asked patient = ask(1, 0, 5000).get(0);
        loop.advance(2000);
        gate.seat().pauses().resume();
        loop.advance(0);

        assertThat(hasty.refusal.problem()).isEqualTo(Problem.UPSTREAM_PAUSED);
        assertThat(patient.waited).isEqualTo(2000);
    }

    private void open(String lines) {
        upstream = Fixtures.upstream(lines);
        var store = new MemorySeatStore(loop::epochMillis, new Server("memory", "0"));
        var host = new Seat.Host(loop, null, (kind, name, text) -> {}, 0, () -> "e1");
        Seat seat = new Seat("pg", new Identity("r", "r1", ""), store, host, List.of());
        gate = new Gate(
                new Rules(upstream, Fixtures.PERMIT_LIFE),
                seat,
                new MemoryLedger(loop::epochMillis),
                loop,
                new Caution());
        seat.serve(gate);
        seat.start();
        loop.advance(100);
    }

    private void reload(String lines) {
        upstream = Fixtures.upstream(lines);
        gate.reload(new Rules(upstream, Fixtures.PERMIT_LIFE));
    }

    private List<Asked> ask(int count, int route, long maxWait) {
        List<Asked> calls =
                Stream.generate(() -> enter(route, null, maxWait)).limit(count).toList();
        loop.advance(0);
        return calls;
    }

    private Asked enter(int routeIndex, String merchant, long maxWait) {
        Route route = upstream.allRoutes().get(routeIndex);
        Asked call = new Asked();
        call.waiter = new Waiter(
                gate.rules().plan(route), Fixtures.message(merchant), route.priority(), loop.millis() + maxWait, call);
        gate.enter(call.waiter);
        return call;
    }

    private final class Asked implements Waiter.Listener {
        private final long since = loop.millis();
        Waiter waiter;
        Slot slot;
        Refusal refusal;
        long waited = Long.MIN_VALUE;

        @Override
        public void granted(Slot granted) {
            slot = granted;
            waited = loop.millis() - since;
            if (answering) {
                loop.execute(() -> gate.answered(granted, loop.millis()));
            }
        }

        @Override
        public void refused(Refusal why) {
            refusal = why;
            waited = loop.millis() - since;
        }
    }
}
