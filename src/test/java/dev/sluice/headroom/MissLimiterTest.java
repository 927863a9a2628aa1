package dev.sluice.headroom;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Body;
import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.core.Problem;
import dev.sluice.pipeline.Attempt;
import dev.sluice.pipeline.AttemptPlan;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallTrace;
import dev.sluice.pipeline.CallerPresence;
import dev.sluice.testing.FakeContext;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.FakeTransport;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MissLimiterTest {
    private final FakeLoop loop = new FakeLoop();
    private final Context context = FakeContext.on(loop);
    private final List<Long> writes = new ArrayList<>();
    private final Map<Priority, Integer> served = new EnumMap<>(Priority.class);
    private final List<Long> arrivals = new ArrayList<>();
    private double share = 100;
    private long queueMillis;
    private long backlogMillis;
    private long originMillis = 5;
    private long hangUpAfterMillis;
    private long longestRefusal;
    private int refusals;
    private final MissLimiter limiter = new MissLimiter(loop, () -> share);
    private final AttemptPlan plan = new AttemptPlan(List.of(new HeadroomGuard(loop, limiter)), origin(), 60_000, null);

    @Test
    void aFloodGetsTheShareEvenlyAndTheRestAreRefusedQuickly() {
        share = 1150;
        offer(7, 10_000, Priority.NORMAL);
        assertThat(busiest(writes, 1000)).isEqualTo(1150);
        assertThat(writes).hasSizeGreaterThan(11_000);
        assertThat(busiest(writes.stream().filter(at -> at > 2000).toList(), 100))
                .isLessThan(180);
        assertThat(longestRefusal).isLessThanOrEqualTo(MissLimiter.MAX_WAIT_MILLIS + 5);
        assertThat(limiter.usage().waiting()).isLessThan(300);
    }

    @Test
    void aBurstWithinTheSharePassesAtOnce() {
        offer(100, 1, Priority.NORMAL);
        assertThat(writes).hasSize(100).containsOnly(0L);
    }

    @Test
    void theLowestPriorityIsRefusedFirst() {
        for (int i = 0; i < 500; i++) {
            send(Priority.HIGH, true);
            offer(1, 20, Priority.LOW);
            if (i == 99) {
                served.clear();
            }
        }
        loop.advance(1000);
        assertThat(served.get(Priority.HIGH)).isGreaterThanOrEqualTo(400);
        assertThat(served.get(Priority.LOW)).isBetween(300, 450);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void theShareHoldsAtTheWriteHoweverLongCallsQueueOnTheWay(long seed) {
        Random random = new Random(seed);
        for (int i = 0; i < 5000; i++) {
            queueMillis = random.nextInt(4) == 0 ? random.nextInt(2000) : 0;
            send(List.of(Priority.values()).get(random.nextInt(3)), true);
            loop.advance(random.nextInt(200) == 0 ? 900 : random.nextInt(4));
        }
        loop.advance(5000);
        assertThat(busiest(writes, 1000)).isBetween(70, 100);
        assertThat(writes.size() + refusals).isEqualTo(5000);
        assertThat(limiter.usage()).isEqualTo(new MissLimiter.MissUsage(0, 0, 0, writes.size(), refusals));
    }

    @ParameterizedTest
    @ValueSource(ints = {240, 700, 1500, 4000})
    void theShareHoldsAtAnOriginThatStallsAndThenTakesAllAtOnce(int stall) {
        for (int t = 0; t < 30_000; t++) {
            backlogMillis = Math.max(0, stall - t % (stall + 1500));
            offer(1, 1, Priority.NORMAL);
        }
        assertThat(busiest(arrivals, 1000)).isBetween(90, 100);
    }

    @ParameterizedTest
    @ValueSource(longs = {5, 400})
    void theShareHoldsWhenSomeCallsWaitInABacklogWhileOthersOvertakeThem(long service) {
        Random random = new Random(service);
        originMillis = service;
        for (int t = 0; t < 30_000; t++) {
            backlogMillis = random.nextBoolean() ? Math.max(0, 1700 - t % 6000) : 0;
            offer(1, 1, Priority.NORMAL);
        }
        assertThat(busiest(arrivals, 1000)).isBetween(90, 100);
    }

    @Test
    void anOldSlowAnswerDoesNotHideAStall() {
        backlogMillis = 3000;
        offer(1, 1, Priority.NORMAL);
        loop.advance(3_600_000);
        offerThroughAStall(3000, 6000);
        assertThat(busiest(arrivals, 1000)).isEqualTo(100);
    }

    @Test
    void callersWhoHangUpOnAStalledOriginMakeNoRoom() {
        hangUpAfterMillis = 500;
        offerThroughAStall(8000, 10_000);
        assertThat(busiest(arrivals, 1000)).isEqualTo(100);
    }

    @Test
    void aCallerWhoHangsUpBeforeTheWriteSpendsNothing() {
        hangUpAfterMillis = 50;
        queueMillis = 100;
        offer(10, 1, Priority.NORMAL);
        loop.advance(200);
        assertThat(limiter.usage()).isEqualTo(new MissLimiter.MissUsage(0, 0, 0, 0, 0));
    }

    @ParameterizedTest
    @ValueSource(longs = {100, 500, 950})
    void anOriginThatIsMerelySlowGetsTheWholeShare(long service) {
        originMillis = service;
        offer(1, 20_000, Priority.NORMAL);
        assertThat(busiest(arrivals, 1000)).isEqualTo(100);
        assertThat(arrivals.stream().filter(at -> at >= 10_000)).hasSizeGreaterThan(950);
    }

    @Test
    void priorityStillDecidesWhenEverySlotIsInFlight() {
        originMillis = 2000;
        offer(1, 20_000, Priority.LOW);
        for (int i = 0; i < 200; i++) {
            send(Priority.HIGH, true);
            offer(1, 50, Priority.LOW);
        }
        loop.advance(3000);
        assertThat(served.get(Priority.HIGH)).isGreaterThan(110);
    }

    @Test
    void aShareThatShrinksStopsCallsThatWereLetThrough() {
        queueMillis = 100;
        offer(100, 1, Priority.NORMAL);
        share = 10;
        loop.advance(2000);
        assertThat(writes).hasSize(10);
        assertThat(refusals).isEqualTo(90);
    }

    @Test
    void aSlowDatabaseGetsNoMoreThanASecondsWorthInFlight() {
        originMillis = 30_000;
        offer(1, 10_000, Priority.NORMAL);
        assertThat(writes).hasSize(100);
    }

    @Test
    void aShareBelowOneASecondStillFlows() {
        share = 0.5;
        offer(1, 20_000, Priority.NORMAL);
        assertThat(writes).hasSize(10);
        assertThat(busiest(writes, 2000)).isEqualTo(1);
    }

    @Test
    void noShareRefusesMissesAtOnceAndLetsOtherCallsBy() {
        share = 0;
        send(Priority.HIGH, true);
        send(Priority.LOW, false);
        assertThat(refusals).isEqualTo(1);
        assertThat(writes).hasSize(1);
    }

    private void offer(int eachMilli, int millis, Priority priority) {
        for (int t = 0; t < millis; t++) {
            for (int i = 0; i < eachMilli; i++) {
                send(priority, true);
            }
            loop.advance(1);
        }
    }

    /** The origin takes nothing for the first {@code stall} of the {@code millis}, and then all at once. */
    private void offerThroughAStall(int stall, int millis) {
        for (int t = 0; t < millis; t++) {
            backlogMillis = Math.max(0, stall - t);
            offer(1, 1, Priority.NORMAL);
        }
    }

    private void send(Priority priority, boolean miss) {
        long began = loop.millis();
        Message get =
                new Message(HttpMethod.GET, "/", MultiMap.caseInsensitiveMultiMap(), Buffer.buffer(), null, Map.of());
        CallerPresence presence = new CallerPresence();
        if (hangUpAfterMillis > 0) {
            loop.schedule(hangUpAfterMillis, presence::leave);
        }
        Call call = new Call("id", get, context, priority, began + 5000, presence, List.of(), miss, new CallTrace());
        Attempt.run(loop, request -> plan, call, result -> {
            if (result instanceof AttemptResult.Failed failed) {
                refusals += failed.refusal().problem() == Problem.NO_HEADROOM ? 1 : 0;
                longestRefusal = Math.max(longestRefusal, loop.millis() - began);
            } else {
                served.merge(priority, 1, Integer::sum);
            }
        });
    }

    private FakeTransport origin() {
        FakeTransport origin = new FakeTransport();
        origin.connecting = () -> queueMillis == 0
                ? Future.succeededFuture()
                : Future.future(connected -> loop.schedule(queueMillis, connected::complete));
        origin.onWrite = exchange -> {
            writes.add(loop.millis());
            loop.schedule(backlogMillis, () -> arrivals.add(loop.millis()));
            loop.schedule(backlogMillis + originMillis, () -> exchange.answer(200, Body.of(Buffer.buffer())));
        };
        return origin;
    }

    private static int busiest(List<Long> times, long window) {
        int most = 0;
        for (int first = 0, last = 0; last < times.size(); last++) {
            while (times.get(last) - times.get(first) >= window) {
                first++;
            }
            most = Math.max(most, last - first + 1);
        }
        return most;
    }
}
