package dev.sluice.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.cluster.membership.Seat;
import dev.sluice.cluster.roster.MemoryRosterStore;
import dev.sluice.cluster.roster.RedisInstance;
import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.ratelimit.ledger.MemoryLedger;
import dev.sluice.ratelimit.ledger.SlotLedger;
import dev.sluice.ratelimit.pause.Pauses;
import dev.sluice.ratelimit.queue.GrantedSlot;
import dev.sluice.ratelimit.queue.WaitingCall;
import dev.sluice.ratelimit.rules.LimitScope;
import dev.sluice.ratelimit.unseen.UnseenUsage;
import dev.sluice.testing.FakeLoop;
import io.vertx.core.Future;
import io.vertx.redis.client.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One node's queue, on a fake clock. Every granted call is answered at once unless a test holds it. */
class UpstreamLimiterTest {
    private final FakeLoop loop = new FakeLoop();
    private Upstream upstream;
    private UpstreamLimiter limiter;
    private boolean answering = true;
    private int upstreams = 1;
    private final List<SlotLedger.Request> requests = new ArrayList<>();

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
    void aFullQueueRefusesTheCallerThatFillsIt() {
        open("limits: [1/s]\nmax-queue: 3");
        List<Asked> flood =
                Stream.generate(() -> enter(0, "flood", 9000)).limit(4).toList();
        loop.advance(0);
        Asked quiet = enter(0, "quiet", 9000);
        loop.advance(5000);

        assertThat(flood.get(3).refusal.detail()).contains("queue");
        assertThat(quiet.slot).isNotNull();
    }

    @Test
    void aLimitCanTakeItsCostFromTheCall() {
        open("limits: [3/min, {rate: 1000/min, cost: 'header:Merchant-Id'}]");
        List<Asked> calls = new ArrayList<>();
        for (String cost : new String[] {"600", "600", "399", null, "0"}) {
            calls.add(enter(0, cost, 0));
            loop.advance(0);
        }

        assertThat(calls)
                .extracting(call -> call.refusal == null ? "sent" : call.refusal.limit())
                .containsExactly("sent", "1000/min cost header:merchant-id", "sent", "sent", "3/min");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-5", "1.5", "many", "1001", "801", "99999999999999999999"})
    void aCostThatIsNoWholeNumberOrCouldNeverFitIsABadRequest(String cost) {
        open("limits: [{rate: 1000/min, cost: 'header:Merchant-Id'}]\nreserve: 20%");

        assertThatThrownBy(() -> enter(0, cost, 0))
                .isInstanceOfSatisfying(
                        Refusal.class, refusal -> assertThat(refusal.problem()).isEqualTo(Problem.BAD_REQUEST));
    }

    @ParameterizedTest
    @ValueSource(strings = {"10/8s", "10/h"})
    void aCheapCallIsNotRefusedForTheWaitOfACostlyOneInItsBatch(String rate) {
        open("limits: [{rate: " + rate + ", cost: 'header:Merchant-Id'}]");
        enter(0, "8", 0);
        loop.advance(0);
        Asked costly = enter(0, "5", 0);
        Asked cheap = enter(0, "1", 0);
        loop.advance(0);

        assertThat(costly.refusal.problem()).isEqualTo(Problem.RATE_LIMITED);
        assertThat(cheap.slot).isNotNull();
    }

    @Test
    void aCheapCallWaitsBehindACostlyOneOnlyUntilThatLeaves() {
        open("limits: [{rate: 10/min, cost: 'header:Merchant-Id'}]\nfair-per: 'header:None'");
        enter(0, "8", 0);
        loop.advance(0);
        Asked costly = enter(0, "5", 90_000);
        Asked cheap = enter(0, "1", 90_000);
        loop.advance(1000);
        assertThat(cheap.slot).isNull();

        limiter.leave(costly.waiting);
        loop.advance(0);
        assertThat(cheap.slot).isNotNull();
    }

    @Test
    void aPausedCallIsToldSoThoughOthersWaitForItsLimit() {
        open("limits: [1/s]\nroutes: [{match: /a}, {match: /b}]");
        ask(5, 0, 9000);
        limiter.pauses()
                .pause(
                        Pauses.keyOf(
                                limiter.rules()
                                        .of(upstream, upstream.routes().get(1))
                                        .id(),
                                null,
                                null),
                        60_000);
        loop.advance(0);
        Asked paused = ask(1, 1, 1000).get(0);

        assertThat(paused.refusal.problem()).isEqualTo(Problem.UPSTREAM_PAUSED);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "limits: [{rate: 1/s, per: 'json:/shop', shadow: true}]",
                "pause-on: [{status: 429, per: 'json:/shop'}]"
            })
    void neitherAShadowLimitNorAPauseRuleRefusesABodyThatItCannotRead(String rule) {
        open(rule);
        Message upload = KeyFixtures.call("not JSON").message();

        assertThatNoException()
                .isThrownBy(() -> limiter.rules()
                        .of(upstream, upstream.allRoutes().get(0))
                        .demand(upload, Priority.NORMAL));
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
    void aCallWhoseKeyIsSpentIsRefusedForThatWithoutWaitingForAnotherLimit() {
        open("limits: [2/s, {rate: 1/min, per: 'header:Merchant-Id'}]");
        Stream.of("spent", "spent", "a", "b", "c").forEach(merchant -> enter(0, merchant, 5000));
        loop.advance(0);
        Asked again = enter(0, "spent", 5000);
        loop.advance(5000);

        assertThat(again.waited).isZero();
        assertThat(again.refusal.limit()).isEqualTo("1/min per header:merchant-id");
    }

    @Test
    void aRouteSpendsItsCostInItsOwnLimitsAndTheUpstreams() {
        open("limits: [10/min]\nroutes: [{match: /costly, cost: 3, limits: [7/min]}]");

        assertThat(ask(3, 0, 0)).filteredOn(call -> call.slot != null).hasSize(2);
        assertThat(ask(9, 1, 0)).filteredOn(call -> call.slot != null).hasSize(4);
    }

    @Test
    void aCallerThatLeavesFreesItsTurnAndSpendsNothing() {
        open("limits: [1/s]");
        List<Asked> calls = ask(3, 0, 5000);
        limiter.leave(calls.get(1).waiting);
        assertThat(limiter.queued()).isEqualTo(1);
        loop.advance(3000);

        assertThat(calls.get(1).slot).isNull();
        assertThat(calls.get(2).waited / 1000).isEqualTo(1);
    }

    @Test
    void aRefundedSlotGoesToTheNextCallAtOnce() {
        open("limits: [1/s]");
        answering = false;
        List<Asked> calls = ask(2, 0, 5000);
        limiter.refund(calls.get(0).slot);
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
        GrantedSlot early = ask(1, 0, 0).get(0).slot;
        reload("limits: [{rate: 3/min, per: 'header:Merchant-Id'}]");
        ask(2, 0, 0);
        limiter.arrived(early, loop.millis());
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
        LimitScope scope = limiter.rules().scopes().iterator().next();

        assertThat(ask(5, 0, 0)).allMatch(call -> call.slot != null);
        assertThat(limiter.usage().level(scope, scope.windows().get(0)).shadowed())
                .isEqualTo(3);
    }

    @Test
    void aFixedWindowOpensOnTheClock() {
        open("limits: [{rate: 1/day, window: fixed, zone: Asia/Seoul}]");

        assertThat(ask(2, 0, 0).get(1).refusal.retryAfterMillis() + loop.millis())
                .isEqualTo(Duration.ofHours(15).toMillis());
    }

    @Test
    void aCallWaitsForAnotherToFinish() {
        open("concurrency: 2");
        List<Asked> calls = ask(3, 0, 5000);
        loop.advance(700);
        limiter.finished(calls.get(0).slot);
        loop.advance(0);

        assertThat(calls).extracting(call -> call.waited).containsExactly(0L, 0L, 700L);
    }

    @Test
    void aPauseHoldsCallsThatCanWaitUntilItIsLifted() {
        open("limits: [9/s]");
        limiter.pauses().pause(Pauses.ALL, 4000);
        Asked hasty = ask(1, 0, 1000).get(0);
        Asked patient = ask(1, 0, 5000).get(0);
        loop.advance(2000);
        limiter.pauses().resume();
        loop.advance(0);

        assertThat(hasty.refusal.problem()).isEqualTo(Problem.UPSTREAM_PAUSED);
        assertThat(patient.waited).isEqualTo(2000);
    }

    @Test
    void anIdleUpstreamAmongManyIsReadRarelyAndABusyOneOnEveryHeartbeat() {
        upstreams = 300;
        open("limits: [5000/h]");
        requests.clear();
        loop.advance(9000);
        assertThat(requests).hasSize(3);

        ask(1, 0, 0);
        requests.clear();
        loop.advance(5000);
        assertThat(requests).hasSize(20);
    }

    @Test
    void anIdleUpstreamIsStillReadOnEveryHeartbeatIfAnOlderSnapshotCouldCloseItsWindow() {
        upstreams = 300;
        open("limits: [24/10s]");
        requests.clear();
        loop.advance(5000);

        assertThat(requests).hasSize(20);
    }

    @Test
    void farFromTheLimitASettlementGoesWithTheNextCallOfItsValueOrAMomentLater() {
        open("limits: [{rate: 100/s, per: 'header:Merchant-Id'}]");
        List<Integer> logsRead = new ArrayList<>();
        for (String merchant : List.of("a", "b", "a")) {
            enter(0, merchant, 0);
            loop.advance(1);
            logsRead.add(requests.get(requests.size() - 1).logs().size());
        }
        assertThat(logsRead).containsExactly(1, 1, 1);
        assertThat(settled()).isEqualTo(1);

        loop.advance(250);
        assertThat(settled()).isEqualTo(3);
    }

    private long settled() {
        return requests.stream()
                .flatMap(request -> request.logs().stream())
                .flatMap(log -> log.settles().stream())
                .mapToLong(SlotLedger.Settle::count)
                .sum();
    }

    private void open(String lines) {
        upstream = LimitFixtures.upstream(lines);
        var store = new MemoryRosterStore(loop::epochMillis, new RedisInstance("memory", "0"));
        var environment = new Seat.Environment(loop, null, (kind, name, text) -> {}, 0, () -> "e1");
        Seat seat = new Seat("pg", new ReplicaIdentity("r", "r1", ""), store, environment, List.of());
        limiter = new UpstreamLimiter(
                LimitFixtures.rules(upstream),
                seat,
                new RecordingLedger(),
                loop,
                new UnseenUsage(),
                false,
                () -> upstreams);
        seat.start();
        loop.advance(100);
    }

    private void reload(String lines) {
        upstream = LimitFixtures.upstream(lines);
        limiter.reload(LimitFixtures.rules(upstream));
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
        call.waiting = new WaitingCall(
                limiter.rules().of(upstream, route),
                LimitFixtures.message(merchant),
                route.priority(),
                loop.millis() + maxWait,
                call);
        limiter.enter(call.waiting);
        return call;
    }

    private final class RecordingLedger implements SlotLedger {
        private final MemoryLedger ledger = new MemoryLedger(loop::epochMillis);

        @Override
        public Future<Reply> grant(Request request) {
            requests.add(request);
            return ledger.grant(request);
        }

        @Override
        public boolean hasRoomFor(String key) {
            return ledger.hasRoomFor(key);
        }

        @Override
        public Future<Void> merge(String epoch, List<History> histories) {
            return ledger.merge(epoch, histories);
        }
    }

    private final class Asked implements WaitingCall.Listener {
        private final long since = loop.millis();
        WaitingCall waiting;
        GrantedSlot slot;
        Refusal refusal;
        long waited = Long.MIN_VALUE;

        @Override
        public void granted(GrantedSlot granted) {
            slot = granted;
            waited = loop.millis() - since;
            if (answering) {
                loop.execute(() -> limiter.arrived(granted, loop.millis()));
            }
        }

        @Override
        public void refused(Refusal why) {
            refusal = why;
            waited = loop.millis() - since;
        }
    }
}
