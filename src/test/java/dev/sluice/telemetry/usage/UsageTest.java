package dev.sluice.telemetry.usage;

import static dev.sluice.telemetry.usage.EndedCalls.cached;
import static dev.sluice.telemetry.usage.EndedCalls.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.Permit;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.LossyLink;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UsageTest {
    private static final long DAY = Duration.ofDays(1).toMillis();

    @AutoClose
    private static final RedisServer redis = new RedisServer();

    @AutoClose
    private static final TestLinks links = new TestLinks(redis);

    private final FakeLoop loop = new FakeLoop();

    private final class Replica {
        final UsageCounter counter = new UsageCounter(loop);
        final LossyLink link = new LossyLink(links.state());
        final UsageService usage;

        Replica(boolean shared) {
            usage = new UsageService(counter, shared ? link : null, loop);
        }

        void sent(int calls) {
            IntStream.range(0, calls).forEach(i -> ended("pay", call("shop", 1)));
        }

        void ended(String route, Call call) {
            counter.ended("pg", route, call, 200, null, 0);
        }

        void flush() {
            links.await(usage::drain);
        }

        UsageReport report() {
            return links.await(() -> usage.read(LocalDate.MIN, LocalDate.MAX, null));
        }

        JsonObject json() {
            return report().json(20);
        }

        long total(String column) {
            return json().getJsonObject("totals").getLong(column);
        }
    }

    @BeforeEach
    void empty() {
        redis.cli("flushall");
    }

    @ParameterizedTest(name = "in Redis: {0}")
    @ValueSource(booleans = {false, true})
    void countsByDayRouteAndCaller(boolean shared) {
        Replica replica = new Replica(shared);
        replica.ended("pay", call("shop", 2));
        replica.counter.ended("pg", "pay", call("shop", 0), 429, new Refusal(Problem.RATE_LIMITED, ""), 0);
        replica.counter.ended("pg", "pay", call("batch", 1), 500, null, 0);
        loop.advance(DAY);
        replica.ended("cards", cached("miss", "k"));
        replica.ended("cards", cached("l1", "k"));
        replica.ended("cards", call(null, 1, true));

        assertThat(replica.report().csv("counts", 20).lines())
                .containsExactly(
                        "day,upstream,route,caller,calls,sent,refused,partner-errors,cache-hits",
                        "2030-01-07,pg,pay,batch,1,1,0,1,0",
                        "2030-01-07,pg,pay,shop,2,2,1,0,0",
                        "2030-01-08,pg,cards,,2,2,0,0,1");
        assertThat(replica.report().csv("routes", 20).lines())
                .containsExactly("upstream,route,calls", "pg,pay,3", "pg,cards,2");
        assertThat(replica.report().csv("entries", 20).lines())
                .containsExactly("upstream,entry,route,hits", "pg,k,cards,1");
        LocalDate second = LocalDate.parse("2030-01-08");
        assertThat(links.await(() -> replica.usage.read(second, second, "pg"))
                        .csv("counts", 20)
                        .lines())
                .hasSize(2);
        assertThat(links.await(() -> replica.usage.read(second, second, "other"))
                        .csv("counts", 20)
                        .lines())
                .hasSize(1);
    }

    @ParameterizedTest(name = "in Redis: {0}")
    @ValueSource(booleans = {false, true})
    void keepsOddNamesAsText(boolean shared) {
        Replica replica = new Replica(shared);
        replica.ended("GET,PUT /결제/\"x\"\n#", call("=cmd()", 1));

        assertThat(replica.report().csv("counts", 20)).contains(",\"GET,PUT /결제/\"\"x\"\"\n#\",\"'=cmd()\",1,1,");
        assertThat(replica.json().getJsonArray("callers").getJsonObject(0).getString("caller"))
                .isEqualTo("=cmd()");
    }

    @ParameterizedTest
    @ValueSource(strings = {"=1+1", "+1", "-1", "@SUM(A1)", "\t1", "\r1", "  =1"})
    void escapesSpreadsheetFormulas(String text) {
        assertThat(new UsageTable(List.of("name"), List.of(List.of(text))).csv())
                .isEqualTo("name\r\n\"'" + text + "\"\r\n");
    }

    @Test
    void countsEachCallOnceWhateverHappensToTheBatches() {
        Random random = new Random(7);
        List<Replica> replicas = List.of(new Replica(true), new Replica(true), new Replica(true));
        int calls = 0;
        for (int step = 0; step < 300; step++) {
            Replica replica = replicas.get(random.nextInt(3));
            int more = random.nextInt(5);
            replica.sent(more);
            calls += more;
            switch (random.nextInt(12)) {
                case 0 -> replica.link.goAway();
                case 1, 2 -> replica.link.loseReplies();
                case 3, 4, 5 -> replica.link.reconnect();
                case 6 -> links.await(() -> links.state().send(Request.cmd(Command.FLUSHALL)));
                default -> replica.flush();
            }
        }
        replicas.forEach(replica -> replica.link.reconnect());
        replicas.forEach(Replica::flush);

        assertThat(replicas.get(0).total("sent")).isEqualTo(calls);
        assertThat(replicas.get(1).report().csv("callers", 20)).contains("pg,shop," + calls + "\r\n");
    }

    @Test
    void doesNotCountABatchTwiceWhoseReplyWasLost() {
        Replica replica = new Replica(true);
        replica.sent(3);
        replica.flush();
        replica.sent(4);
        replica.link.loseReplies();
        replica.flush();
        assertThat(new Replica(true).total("sent")).isEqualTo(7);

        replica.link.reconnect();
        replica.sent(1);
        assertThat(replica.total("sent")).isEqualTo(8);
    }

    @Test
    void restoresWhatRedisLostWhileTheConnectionHeld() {
        Replica replica = new Replica(true);
        replica.ended("early", call("shop", 1));
        replica.flush();
        redis.cli("flushall");
        replica.sent(1);

        assertThat(replica.total("sent")).isEqualTo(2);
    }

    @Test
    void showsItsOwnCountsWhileRedisIsAwayAndSaysSo() {
        Replica replica = new Replica(true);
        replica.link.goAway();
        replica.sent(5);

        assertThat(replica.report().partial()).isTrue();
        assertThat(replica.total("calls")).isEqualTo(5);
    }

    @Test
    void addsToWhatFormatV1Stored() {
        String day = "sluice:v1:{pg}:usage:2030-01-07:";
        redis.cli("sadd", "sluice:v1:{.sluice}:usage:2030-01-07", "pg");
        redis.cli("hset", day + "counts", "[\"old\",\"pay\",\"shop\"]", "[50,40,3,2,1]", "#2:shop", "50");
        Replica replica = new Replica(true);
        Call call = call("shop", 1);
        call.trace().countedUnder("merchant");
        replica.ended("pay", call);

        assertThat(replica.report().csv("counts", 1)).endsWith("\r\n2030-01-07,pg,pay,shop,51,41,3,2,1\r\n");
        assertThat(redis.cli("zscore", day + "callers", "shop")).isEqualTo("51");
        // Replicas of different versions must set the same register for a value.
        assertThat(redis.cli("pfdebug", "getreg", day + "per-values")
                        .lines()
                        .toList()
                        .indexOf("1"))
                .isEqualTo(12076);
    }

    @Test
    void writesManyRowsInSeveralBatchesUnderKeysThatExpire() {
        Replica replica = new Replica(true);
        IntStream.range(0, 1500).forEach(i -> replica.ended("route-" + i % 30, call("caller-" + i / 30, 1)));
        replica.ended("cards", cached("l2", "k"));

        assertThat(replica.json().getJsonArray("counts")).hasSize(1501);
        assertThat(redis.cli("keys", "*").lines()).isNotEmpty().allSatisfy(key -> {
            assertThat(key).startsWith("sluice:v1:");
            assertThat(Long.parseLong(redis.cli("ttl", key))).isBetween(40 * DAY / 1000, 41 * DAY / 1000);
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 100, 5000, 45_000, 200_000})
    void estimatesDistinctValuesOverReplicasAsRedisDoes(int distinct) {
        List<Replica> replicas = List.of(new Replica(true), new Replica(true), new Replica(false));
        for (int i = 0; i < distinct; i++) {
            Call call = call("shop", 1);
            call.trace().countedUnder("merchant-" + i);
            // The first two overlap in a third of the values, and the one without Redis sees all.
            replicas.get(i % 3 == 0 ? 0 : 1).ended("pay", call);
            replicas.get(i % 3 == 2 ? 1 : 0).ended("pay", call);
            replicas.get(2).ended("pay", call);
        }
        replicas.forEach(Replica::flush);

        assertThat(replicas)
                .allSatisfy(replica -> assertThat(replica.json()
                                .getJsonArray("distinct")
                                .getJsonObject(0)
                                .getLong("per-values"))
                        .isCloseTo(distinct, withinPercentage(3)));
    }

    @Test
    void findsAHotEntryAmongManyColdOnes() {
        Replica replica = new Replica(false);
        replica.usage.start(new StartupEvent());
        for (int i = 0; i < 100_000; i++) {
            replica.ended("cards", cached("l1", i > 50_000 && i % 10 == 0 ? "hot" : "cold-" + i));
            loop.advance(1);
        }

        JsonObject first = replica.json().getJsonArray("entries").getJsonObject(0);
        assertThat(first.getString("entry")).isEqualTo("hot");
        assertThat(first.getLong("hits")).isBetween(4500L, 5000L);
    }

    @Test
    void forgetsADayAfterForty() {
        Replica replica = new Replica(false);
        replica.sent(1);
        loop.advance(40 * DAY);
        assertThat(replica.total("calls")).isEqualTo(1);

        loop.advance(DAY);
        replica.usage.start(new StartupEvent());
        loop.advance(2000);
        assertThat(replica.total("calls")).isZero();
        assertThat(replica.counter.dailyUsages()).isEmpty();
    }

    @Test
    void aDeferredCallCountsOnceThoughItIsAcceptedAndLaterSent() {
        Replica replica = new Replica(false);
        replica.ended("pay", call("shop", 0));
        replica.ended("pay", call("shop", 1).guardedBy(new Guard() {
            @Override
            public Future<Permit> acquire(Call call) {
                return Permit.NOT_NEEDED;
            }

            @Override
            public boolean isDeferred() {
                return true;
            }
        }));

        assertThat(replica.total("calls")).isEqualTo(1);
        assertThat(replica.total("sent")).isEqualTo(1);
    }
}
