package dev.sluice.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.limit.Ledger.Ask;
import dev.sluice.limit.Ledger.Batch;
import dev.sluice.limit.Ledger.History;
import dev.sluice.limit.Ledger.Log;
import dev.sluice.limit.Ledger.Settle;
import dev.sluice.limit.Ledger.Span;
import dev.sluice.redis.Unsettled;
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
    Ledger emptyLedger() {
        REDIS.cli("flushall");
        REDIS.cli("hset", SEATS, "epoch", EPOCH, "version", "1", "evictions", "0");
        REDIS.cli("hset", SEATS, "open-from", "0", "open-until", "" + 2 * now);
        return new RedisLedger(new ClockedLink(LINKS, () -> now), "pg");
    }

    @ParameterizedTest
    @CsvSource({"epoch, other", "version, 2", "open-from, 9102444800000", "open-until, 1", "evictions, 7"})
    void grantsNothingUnlessTheRosterIsOpenAndAsKnown(String field, String value) {
        REDIS.cli("hset", SEATS, field, value);

        assertUnsettled(() -> take(log("a", sliding(1000, 5)), 1));
        assertThat(REDIS.cli("exists", LOG)).isEqualTo("0");
    }

    @Test
    void takesNoWriteBackForAnotherEpoch() {
        var history = new History("a", 1000, "r1", 1, List.of(new Batch(0, 1)));

        assertUnsettled(() -> Await.result(ledger.merge("other", List.of(history))));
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

        Ledger.Reply reply = holding("three", 1);

        assertThat(reply.otherPlaces()).containsExactlyInAnyOrder(2L, 3L);
        assertThat(reply.readings()).containsExactly(new Ledger.Reading(now, 0, List.of(0L, 0L)));
    }

    @Test
    void passesOverEmptiedStampsThatTheFirstReleaseKept() {
        String head = "cmsgpack.pack({'e1', %d, 9, 0, 0, 0, %d, 0, {%d, 0, %d, 0, %d, 3}, {}})"
                .formatted(now - 9000, now + 70_000, now - 50, now + 300, now + 400);
        REDIS.cli("eval", "return redis.call('ZADD', KEYS[1], -1, " + head + ")", "1", LOG);
        List<Settle> settles = List.of(new Settle(now + 300, 2, 0), new Settle(now + 400, 1, Settle.REFUND));

        Ledger.Reply reply = take(new Log("a", 60_000, 0, List.of(sliding(1000, 5)), settles), 9);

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
                .containsExactly(new Ledger.Reading(now - 9000, 10, List.of(10L, 5L, 3L)));
    }

    /** The simulation runs on the twin, so the two must not differ in anything. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void answersExactlyAsItsTwinInMemory(long seed) {
        Random random = new Random(seed);
        Ledger twin = new MemoryLedger(() -> now);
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
                Await.result(twin.merge(EPOCH, histories));
            }
            Ledger.Request request = anyRequest(random, stamp);
            Ledger.Reply real = Await.result(ledger.grant(request));
            Ledger.Reply expected = Await.result(twin.grant(request));

            assertThat(real).as("step %d", step).isEqualTo(expected);
            stamp = random.nextInt(4) == 0 ? stamp : real.stamp();
        }
    }

    private Ledger.Reply holding(String owner, long calls) {
        var places = new Ledger.Places(owner, 9, calls, 5000);
        List<Log> logs = List.of(log("a", sliding(1000, 5), sliding(5000, 9)));
        return Await.result(ledger.grant(new Ledger.Request(EPOCH, 1, SLACK, places, logs, List.of())));
    }

    private Ledger.Request anyRequest(Random random, long stamp) {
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
                        1 + random.nextInt(2),
                        1 + random.nextInt(4),
                        random.nextBoolean(),
                        List.of(List.of(0), List.of(1), List.of(0, 1)).get(random.nextInt(3))))
                .limit(random.nextInt(4))
                .toList();
        var places = random.nextBoolean() ? null : new Ledger.Places("only", 6, random.nextInt(7), 500);
        return new Ledger.Request(EPOCH, 1, SLACK, places, logs, asks);
    }

    private static void assertUnsettled(ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOf(Unsettled.class);
    }
}
