package dev.sluice.ratelimit.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ratelimit.ledger.SlotLedger.Ask;
import dev.sluice.ratelimit.ledger.SlotLedger.Batch;
import dev.sluice.ratelimit.ledger.SlotLedger.History;
import dev.sluice.ratelimit.ledger.SlotLedger.Log;
import dev.sluice.ratelimit.ledger.SlotLedger.Settle;
import dev.sluice.ratelimit.ledger.SlotLedger.Span;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.testing.Await;
import dev.sluice.testing.ClockedLink;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedisLedgerTest extends LedgerContract {
    private static final String SEATS = "sluice:v1:{pg}:seats";
    private static final String LOG = "sluice:v1:{pg}:slots:a";

    @AutoClose
    private static final RedisServer REDIS = new RedisServer();

    @AutoClose
    private static final TestLinks LINKS = new TestLinks(REDIS);

    @Override
    SlotLedger emptyLedger() {
        REDIS.cli("flushall");
        REDIS.cli("hset", SEATS, "epoch", EPOCH, "version", "1", "evictions", "0");
        REDIS.cli("hset", SEATS, "open-from", "0", "open-until", "" + 2 * now);
        return new RedisLedger(new ClockedLink(LINKS, () -> now), "pg");
    }

    @ParameterizedTest
    @CsvSource({"epoch, other", "version, 2", "open-from, 9102444800000", "open-until, 1", "evictions, 7"})
    void grantsNothingUnlessTheRosterIsOpenAndAsKnown(String field, String value) {
        REDIS.cli("hset", SEATS, field, value);

        assertNotReady(() -> take(log("a", sliding(1000, 5)), 1));
        assertThat(REDIS.cli("exists", LOG)).isEqualTo("0");
    }

    @ParameterizedTest
    @ValueSource(strings = {LOG, "sluice:v1:{pg}:slot-index"})
    void withoutInfoAnEvictionIsALoss(String evicted) {
        REDIS.cli("hset", SEATS, "evictions", "");
        take(log("a", sliding(60_000, 5)), 5);
        assertThat(take(log("never-used", sliding(60_000, 5)), 1)
                        .grants()
                        .get(0)
                        .count())
                .isOne();

        REDIS.cli("del", evicted);

        assertNotReady(() -> take(log("a", sliding(60_000, 5)), 1));
        assertThat(REDIS.cli("hget", SEATS, "lost-in")).isEqualTo(EPOCH);
    }

    @Test
    void withoutInfoAnExpiredLogIsNoLoss() {
        REDIS.cli("hset", SEATS, "evictions", "");
        take(log("a", sliding(60_000, 5)), 5);
        now += 30_000;
        take(log("b", sliding(60_000, 5)), 5);
        now += 35_000;
        REDIS.cli("del", LOG);

        assertThat(take(log("a", sliding(60_000, 5)), 1).grants().get(0).count())
                .isOne();
    }

    @Test
    void takesNoWriteBackForAnotherEpoch() {
        var history = new History("a", 1000, "r1", 1, List.of(new Batch(0, 1)));

        assertNotReady(() -> Await.result(ledger.merge("other", List.of(history))));
    }

    @Test
    void memoryFollowsBatchesAndEveryKeyExpires() {
        take(log("a", sliding(60_000, 1_000_000)), 250);
        now += 1000;
        take(log("a", sliding(60_000, 1_000_000)), 250);

        assertThat(REDIS.cli("zcard", LOG)).isEqualTo("2");
        assertThat(Long.parseLong(REDIS.cli("pttl", LOG))).isPositive();
    }

    @Test
    void listsTheCallsInFlightAtOtherReplicasAfterTheReadings() {
        holding("one", 2);
        holding("two", 3);

        SlotLedger.Reply reply = holding("three", 1);

        assertThat(reply.othersInFlight()).containsExactlyInAnyOrder(2L, 3L);
        assertThat(reply.readings()).containsExactly(new SlotLedger.Reading(now, 0, List.of(0L, 0L)));
    }

    @Test
    void passesOverEmptiedStampsThatTheFirstReleaseKept() {
        String head = "cmsgpack.pack({'e1', %d, 9, 0, 0, 0, %d, 0, {%d, 0, %d, 0, %d, 3}, {}})"
                .formatted(now - 9000, now + 70_000, now - 50, now + 300, now + 400);
        REDIS.cli("eval", "return redis.call('ZADD', KEYS[1], -1, " + head + ")", "1", LOG);
        List<Settle> settles = List.of(new Settle(now + 300, 2, 0), new Settle(now + 400, 1, Settle.REFUND));

        SlotLedger.Reply reply = take(new Log("a", 60_000, 0, List.of(sliding(1000, 5)), settles), 9);

        assertThat(reply.grants().get(0).count()).isEqualTo(3);
        assertThat(REDIS.cli("zcard", LOG)).isEqualTo("1");
    }

    @Test
    void opensALogAsTheFirstReleaseStoredIt() {
        String head = "cmsgpack.pack({'e1', %d, 10, 7, %d, 2, %d, 0, {%d, 3}, {}})"
                .formatted(now - 9000, now - 500, now + 70_000, now + 400);
        String entries = "'%d', '0', '%d', '5'".formatted(now - 8000, now - 500);
        REDIS.cli("eval", "return redis.call('ZADD', KEYS[1], -1, " + head + ", " + entries + ")", "1", LOG);

        assertThat(take(log("a", Span.probe(60_000), Span.probe(1000), Span.probe(100)), 0)
                        .readings())
                .containsExactly(new SlotLedger.Reading(now - 9000, 10, List.of(10L, 5L, 3L)));
    }

    /** The simulation runs on the ledger in memory, so the two must not differ in anything. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void answersExactlyAsTheLedgerInMemory(long seed) {
        Random random = new Random(seed);
        SlotLedger inMemory = new MemoryLedger(() -> now);
        long stamp = 0;
        long written = 0;
        for (int step = 0; step < 400; step++) {
            now += random.nextInt(10) == 0 ? random.nextInt(1500) : random.nextInt(40);
            if (random.nextInt(10) == 0) {
                written += random.nextInt(6);
                List<Batch> newest =
                        List.of(new Batch(random.nextInt(900) - 600, 2), new Batch(300 + random.nextInt(4000), 4));
                List<History> histories = List.of(new History("k" + random.nextInt(2), 600_000, "r1", written, newest));
                Await.result(ledger.merge(EPOCH, histories));
                Await.result(inMemory.merge(EPOCH, histories));
            }
            SlotLedger.Request request = anyRequest(random, stamp);
            SlotLedger.Reply real = Await.result(ledger.grant(request));
            SlotLedger.Reply expected = Await.result(inMemory.grant(request));

            assertThat(real).as("step %d", step).isEqualTo(expected);
            stamp = random.nextInt(4) == 0 ? stamp : real.stamp();
        }
    }

    private SlotLedger.Reply holding(String owner, long calls) {
        var concurrency = new SlotLedger.Concurrency(9, calls, 5000);
        List<Log> logs = List.of(log("a", sliding(1000, 5), sliding(5000, 9)));
        return Await.result(
                ledger.grant(new SlotLedger.Request(EPOCH, 1, owner, SLACK, concurrency, null, logs, List.of())));
    }

    private SlotLedger.Request anyRequest(Random random, long stamp) {
        long period = now - now % 2000;
        List<Settle> settles = List.of(new Settle(stamp, 1 + random.nextInt(3), random.nextInt(30) - 1));
        List<Log> logs = List.of(
                new Log(
                        "k0",
                        600_000,
                        0,
                        List.of(new Span(1000, 0, 0, 20, 16), sliding(5000, 40 + random.nextInt(20))),
                        settles),
                new Log("k1", 600_000, 45_500, List.of(new Span(0, period, period + 2000, 25, 20)), settles));
        List<Ask> asks = Stream.generate(() -> new Ask(
                        1 + random.nextInt(4),
                        random.nextBoolean(),
                        random.nextInt(4) / 3,
                        List.of(List.of(0), List.of(1), List.of(0, 1)).get(random.nextInt(3)).stream()
                                .map(log -> new SlotLedger.Charge(
                                        log, 1 + random.nextInt(2), random.nextInt(4) == 0 ? random.nextInt(12) : 0))
                                .toList()))
                .limit(random.nextInt(4))
                .toList();
        var concurrency = random.nextBoolean() ? null : new SlotLedger.Concurrency(6, random.nextInt(7), 500);
        return new SlotLedger.Request(EPOCH, 1, "only", SLACK, concurrency, null, logs, asks);
    }

    private static void assertNotReady(ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOf(RedisNotReady.class);
    }
}
