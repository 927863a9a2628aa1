package dev.sluice.ratelimit.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ratelimit.ledger.SlotLedger.Ask;
import dev.sluice.ratelimit.ledger.SlotLedger.Batch;
import dev.sluice.ratelimit.ledger.SlotLedger.Concurrency;
import dev.sluice.ratelimit.ledger.SlotLedger.Grant;
import dev.sluice.ratelimit.ledger.SlotLedger.History;
import dev.sluice.ratelimit.ledger.SlotLedger.Log;
import dev.sluice.ratelimit.ledger.SlotLedger.Settle;
import dev.sluice.ratelimit.ledger.SlotLedger.Span;
import dev.sluice.testing.Await;
import dev.sluice.testing.ClockedLink;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What both ledgers do. */
abstract class LedgerContract {
    static final String EPOCH = "e1";
    static final long SLACK = 750;
    private static final long KEEP = 60_000;

    long now = ClockedLink.START;
    SlotLedger ledger;

    /** An empty ledger, open in {@link #EPOCH} at version 1, whose clock is {@link #now}. */
    abstract SlotLedger emptyLedger();

    @BeforeEach
    void startEmpty() {
        ledger = emptyLedger();
    }

    @Test
    void grantsUpToTheTightestWindow() {
        Grant grant = take(log("a", sliding(1000, 50), sliding(60_000, 30)), 100)
                .grants()
                .get(0);

        assertThat(grant.count()).isEqualTo(30);
        assertThat(grant.span()).isEqualTo(1);
    }

    @Test
    void aRefusalByOneLogSpendsInNone() {
        List<Log> logs = List.of(log("wide", sliding(1000, 10)), log("narrow", sliding(1000, 2)));
        SlotLedger.Reply reply = grant(null, logs, ask(1, 5, false, List.of(0, 1)));

        assertThat(reply.grants().get(0).log()).isEqualTo(1);
        assertThat(reply.readings()).extracting(SlotLedger.Reading::used).containsExactly(List.of(2L), List.of(2L));
    }

    @Test
    void anUnansweredSlotCountsFromTheEndOfItsSlack() {
        Log log = log("a", sliding(1000, 1));
        long stamp = take(log, 1).stamp();
        assertThat(stamp - now).isBetween(SLACK, SLACK + SLACK / 16 + 1);

        now = stamp + 999;
        assertThat(take(log, 1).grants().get(0)).isEqualTo(new Grant(0, 0, 0, 1, 1));
        now++;
        assertThat(granted(log, 1)).isEqualTo(1);
    }

    @Test
    void anAnswerMovesTheStampBackAndARefundRemovesIt() {
        long stamp = take(log("a", sliding(1000, 2)), 2).stamp();
        now += 30;
        List<Settle> settles = List.of(new Settle(stamp, 1, 10), new Settle(stamp, 1, Settle.REFUND));
        SlotLedger.Reply reply = take(new Log("a", KEEP, 0, List.of(sliding(1000, 2)), settles), 2);

        assertThat(reply.grants().get(0).count()).isEqualTo(1);
        assertThat(reply.grants().get(0).dueIn()).isEqualTo(991);
    }

    @Test
    void aChangedRateKeepsTheHistory() {
        take(log("a", sliding(60_000, 5)), 5);
        now += 2000;

        assertThat(granted(log("a", sliding(30_000, 8)), 10)).isEqualTo(3);
    }

    @Test
    void theReserveIsForHighPriority() {
        List<Log> logs = List.of(log("a", new Span(1000, 0, 0, 50, 40)));

        assertThat(grant(null, logs, ask(1, 99, false, List.of(0)))
                        .grants()
                        .get(0)
                        .count())
                .isEqualTo(40);
        assertThat(grant(null, logs, ask(1, 99, true, List.of(0)))
                        .grants()
                        .get(0)
                        .count())
                .isEqualTo(10);
    }

    @Test
    void cheapCallsDoNotOvertakeACostlyOne() {
        take(log("a", sliding(1000, 5)), 2);
        SlotLedger.Reply reply = grant(
                null, List.of(log("a", sliding(1000, 5))), ask(5, 1, false, List.of(0)), ask(1, 1, false, List.of(0)));

        assertThat(reply.grants()).extracting(Grant::count).containsExactly(0, 0);
    }

    @Test
    void butOneThatCannotFitInTheAllowanceStopsNobody() {
        SlotLedger.Reply reply = grant(
                null, List.of(log("a", sliding(1000, 3))), ask(5, 1, false, List.of(0)), ask(1, 9, false, List.of(0)));

        assertThat(reply.grants()).extracting(Grant::count).containsExactly(0, 3);
    }

    @Test
    void aFixedWindowChargesBothSidesOfABoundaryThatTheSlackCrosses() {
        long boundary = now + 100;
        assertThat(granted(log("a", new Span(0, boundary - KEEP, boundary, 3, 3)), 2))
                .isEqualTo(2);
        now = boundary + 5000;

        assertThat(take(log("a", new Span(0, boundary, boundary + KEEP, 3, 3)), 2)
                        .grants())
                .containsExactly(new Grant(1, 0, 0, KEEP - 5000, KEEP - 5000));
    }

    @Test
    void spreadsCallsWithoutSavingUpABurst() {
        Log log = new Log("a", KEEP, 60_000, List.of(sliding(60_000, 1000)), List.of());
        assertThat(take(log, 5).grants()).containsExactly(new Grant(1, 0, Grant.SPREAD, 60, 60));
        now += 59;
        assertThat(granted(log, 5)).isZero();
        now += 10_000;

        assertThat(granted(log, 5)).isEqualTo(1);
    }

    @Test
    void concurrencyIsSharedAndASilentReplicasCallsExpire() {
        assertThat(concurrency("one", 0, 3)).isEqualTo(3);
        assertThat(concurrency("two", 0, 3)).isEqualTo(1);
        assertThat(concurrency("one", 1, 0)).isZero();
        now += 3000;
        assertThat(concurrency("two", 1, 9)).isEqualTo(2);
        now += 2000;

        assertThat(concurrency("two", 3, 9)).isEqualTo(1);
    }

    @Test
    void slotsAreLeftForCallsThatAreAheadElsewhere() {
        Ask behindSeven = new Ask(5, false, 0, List.of(new SlotLedger.Charge(0, 1, 7)));

        assertThat(grant(null, List.of(log("a", sliding(1000, 10))), behindSeven)
                        .grants())
                .containsExactly(new Grant(3, 0, Grant.LEFT_FOR_OTHERS, 0, 0));
    }

    @Test
    void aQueueReportReachesTheOthersUntilItIsWithdrawnOrALeaseOld() {
        report("one", "first");
        assertThat(report("two", "second")).containsExactly(Buffer.buffer("first"));
        assertThat(report("one", "")).containsExactly(Buffer.buffer("second"));
        assertThat(report("two", "second")).isEmpty();
        now += 1000;
        assertThat(report("one", "")).isEmpty();
    }

    @Test
    void aWriteBackAddsOnlyWhatIsNewFromItsSource() {
        take(log("a", sliding(60_000, 100)), 1);
        List<Batch> first = List.of(new Batch(100, 4), new Batch(40_000, 6));
        merge("r1", 10, first);
        merge("r1", 10, first);
        merge("r1", 12, List.of(new Batch(-500, 2), new Batch(100, 4), new Batch(40_000, 6)));
        merge("r2", 5, List.of(new Batch(20_000, 5)));

        assertThat(take(log("a", Span.probe(60_000), Span.probe(30_000), Span.probe(50)), 0)
                        .readings()
                        .get(0)
                        .used())
                .containsExactly(18L, 12L, 3L);
    }

    @Test
    void aLongLogIsThinnedButNeverCountsTooFew() {
        long hour = 3_600_000;
        int calls = 4400;
        for (int i = 0; i < calls; i++) {
            take(new Log("a", hour, 0, List.of(Span.probe(hour)), List.of()), 1);
            now += 100;
        }
        List<Long> used = take(new Log("a", hour, 0, List.of(Span.probe(hour), Span.probe(200_000)), List.of()), 0)
                .readings()
                .get(0)
                .used();

        assertThat(used.get(0)).isEqualTo(calls);
        assertThat(used.get(1)).isBetween(2007L, 2007L + 2007 / 128 + 1);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
    void agreesWithAListOfTimestamps(long seed) {
        Random random = new Random(seed);
        List<Span> spans = List.of(sliding(1000, 3 + random.nextInt(20)), sliding(5000, 10 + random.nextInt(60)));
        List<Long> stamps = new ArrayList<>();

        for (int step = 0; step < 400; step++) {
            now += random.nextInt(8) == 0 ? random.nextInt(3000) : 2 + random.nextInt(60);
            List<Settle> settles = new ArrayList<>();
            for (int i = 0; i < stamps.size(); i++) {
                long stamp = stamps.get(i);
                if (stamp > now && random.nextBoolean()) {
                    boolean refund = random.nextInt(4) == 0;
                    settles.add(new Settle(stamp, 1, refund ? Settle.REFUND : 1));
                    stamps.set(i, refund ? 0 : now);
                }
            }

            int cost = 1 + random.nextInt(3);
            int asked = random.nextInt(6);
            int expected = 0;
            SlotLedger.Reply reply =
                    grant(null, List.of(new Log("a", 5000, 0, spans, settles)), ask(cost, asked, false, List.of(0)));
            for (; expected < asked && fits(stamps, spans, cost, now); expected++) {
                stamps.addAll(Collections.nCopies(cost, reply.stamp()));
            }

            Grant grant = reply.grants().get(0);
            assertThat(grant.count()).as("step %d", step).isEqualTo(expected);
            if (expected < asked) {
                assertThat(fits(stamps, spans, cost, now + grant.dueIn() - 1))
                        .as("sooner, step %d", step)
                        .isFalse();
                assertThat(fits(stamps, spans.subList(grant.span(), grant.span() + 1), cost, now + grant.sureIn()))
                        .as("when promised, step %d", step)
                        .isTrue();
            }
        }
    }

    private static boolean fits(List<Long> stamps, List<Span> spans, int cost, long time) {
        return spans.stream()
                .allMatch(span -> stamps.stream()
                                        .filter(stamp -> stamp > time - span.window())
                                        .count()
                                + cost
                        <= span.allowed());
    }

    static Span sliding(long window, long allowed) {
        return new Span(window, 0, 0, allowed, allowed);
    }

    static Log log(String key, Span... spans) {
        return new Log(key, KEEP, 0, List.of(spans), List.of());
    }

    SlotLedger.Reply take(Log log, int count) {
        return grant(null, List.of(log), ask(1, count, false, List.of(0)));
    }

    private int granted(Log log, int count) {
        return take(log, count).grants().get(0).count();
    }

    private int concurrency(String replica, int inFlight, int count) {
        var request = new SlotLedger.Request(
                EPOCH,
                1,
                replica,
                SLACK,
                new Concurrency(4, inFlight, 5000),
                null,
                List.of(),
                List.of(ask(1, count, false, List.of())));
        return Await.result(ledger.grant(request)).grants().get(0).count();
    }

    private List<Buffer> report(String replica, String text) {
        var request = new SlotLedger.Request(EPOCH, 1, replica, SLACK, null, Buffer.buffer(text), List.of(), List.of());
        return Await.result(ledger.grant(request)).queueReports();
    }

    static Ask ask(int cost, int count, boolean high, List<Integer> logs) {
        return new Ask(
                count,
                high,
                0,
                logs.stream().map(log -> new SlotLedger.Charge(log, cost, 0)).toList());
    }

    private void merge(String source, long total, List<Batch> newest) {
        Await.result(ledger.merge(EPOCH, List.of(new History("a", KEEP, source, total, newest))));
    }

    private SlotLedger.Reply grant(Concurrency concurrency, List<Log> logs, Ask... asks) {
        return Await.result(
                ledger.grant(new SlotLedger.Request(EPOCH, 1, "only", SLACK, concurrency, null, logs, List.of(asks))));
    }
}
