package dev.sluice.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cache.store.SharedPurges;
import dev.sluice.core.Clock;
import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import dev.sluice.testing.RedisServer;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Two replicas, with a Redis for the state and another for the cache. */
class CacheIT {
    @AutoClose
    private static final Partner ORIGIN = new Partner();

    @AutoClose
    private static final RedisServer STATE = new RedisServer();

    @AutoClose
    private static final RedisServer ANSWERS = new RedisServer();

    @AutoClose
    private static final Gateway ONE = gateway();

    @AutoClose
    private static final Gateway TWO = gateway();

    private static final List<Gateway> BOTH = List.of(ONE, TWO);

    private static Gateway gateway() {
        return new Gateway("""
                upstreams:
                  shop:
                    url: URL
                    routes:
                      - match: GET /**
                        cache: {ttl: 1h, l1-recheck: 1h, tags: [products]}
                      - match: PUT /**
                        write-through: true
                  catalog:
                    url: URL
                    headroom: {capacity: 2000/s, load: 850/s}
                    routes: [{match: GET /**, cache: {ttl: 1h}}]
                  small:
                    url: URL
                    headroom: {capacity: 30/s, load: 10/s}
                    routes: [{match: GET /**, cache: {ttl: 1ms, stale-if-error: 1h}}]
                """.replace("URL", ORIGIN.url()))
                .redis(STATE.url())
                .env("QUARKUS_REDIS_CACHE_HOSTS", ANSWERS.url())
                .env("SLUICE_REDIS_DEADLINE", "2s");
    }

    @BeforeAll
    static void start() {
        Gateway.startAll(ONE, TWO);
    }

    @BeforeEach
    void settle() {
        ORIGIN.answer(call -> call.reply(200, "old"));
        for (Gateway gateway : BOTH) {
            Await.until(
                    "it has half the budget",
                    () -> gateway.metric("sluice_headroom_share", "upstream=\"small\"") == 10);
            Await.until(
                    "it reaches Redis",
                    () -> purge(gateway, "{\"tag\": \"none\"}").json().getBoolean("shared"));
        }
        Await.until(
                "both listen",
                () -> ANSWERS.cli("pubsub", "numsub", SharedPurges.CHANNEL).endsWith("2"));
        ORIGIN.forget();
    }

    @Test
    void theStatusShowsWhatTheLoadLeavesOfTheCapacity() {
        JsonObject headroom =
                ONE.status().getJsonObject("upstreams").getJsonObject("catalog").getJsonObject("headroom");
        assertThat(headroom.getInteger("budget")).isEqualTo(1150);
        assertThat(ONE.metric("sluice_headroom_budget", "upstream=\"catalog\"")).isEqualTo(1150);
    }

    @Test
    void aStampedeOnBothReplicasIsOneLoad() {
        ORIGIN.answer(call -> call.after(300, () -> call.reply(200, "notice")));
        assertThat(Http.times(100, i -> BOTH.get(i % 2).request("GET", "/catalog/hot")))
                .extracting(Http.Reply::text)
                .containsOnly("notice");
        assertThat(ORIGIN.calls()).hasSize(1);
    }

    @Test
    void anAnswerGoesThroughTheCachesOwnRedisByteForByte() {
        byte[] body = new byte[300_000];
        new Random(1).nextBytes(body);
        ORIGIN.answer(call -> call.response()
                .setChunked(true)
                .putHeader("Note", List.<String>of("caf\u00e9", "two"))
                .end(Buffer.buffer(body)));
        assertThat(ONE.get("/catalog/bytes").header("Cache-Status")).isEqualTo("sluice; fwd=miss; stored");
        for (String tier : List.of("l2", "l1")) {
            Http.Reply hit = TWO.get("/catalog/bytes");
            assertThat(hit.header("Cache-Status")).endsWith("detail=" + tier);
            assertThat(hit.body().getBytes()).isEqualTo(body);
            assertThat(hit.headers().getAll("Note")).containsExactly("caf\u00e9", "two");
        }
        assertThat(TWO.request("HEAD", "/catalog/bytes").send().header("Content-Length"))
                .isEqualTo("300000");
        assertThat(TWO.metric("sluice_cache_reads_total", "result=\"l2\"")).isPositive();
        assertThat(STATE.cli("--scan", "--pattern", "*:cache:*")).isEmpty();
    }

    @Test
    void anAnswerThatIsTooLargeOrCutIsNotStored() {
        ORIGIN.answer(call -> call.response().setChunked(true).end("x".repeat(3 << 20)));
        assertThat(ONE.get("/shop/large").body().length()).isEqualTo(3 << 20);
        ORIGIN.answer(call -> call.response().setChunked(true).write("half").onComplete(ignored -> call.drop()));
        assertThat(ONE.get("/shop/cut").verdict()).isEqualTo("502 upstream-broke unknown");
        ORIGIN.answer(call -> call.reply(200, "whole"));
        assertThat(List.of(ONE.get("/shop/large").text(), ONE.get("/shop/cut").text()))
                .containsOnly("whole");
    }

    @Test
    void aLeaderThatLeavesDoesNotEndTheLoad() {
        ORIGIN.answer(call -> {});
        Http leader = ONE.request("GET", "/catalog/left");
        Future<Http.Reply> left = leader.start();
        Await.until("the origin has the call", () -> !ORIGIN.calls().isEmpty());
        leader.leave();
        Await.result(left);
        ORIGIN.last().reply(200, "late");
        assertThat(ONE.get("/catalog/left").text()).isEqualTo("late");
    }

    @Test
    void aPutIsWrittenThroughToEveryReplica() {
        BOTH.forEach(gateway -> gateway.get("/shop/put"));
        ORIGIN.answer(call -> call.reply(200, call.body().toString()));
        ONE.request("PUT", "/shop/put").body("new").send();
        assertThat(ONE.get("/shop/put").text()).isEqualTo("new");
        Await.until("the other follows", () -> TWO.get("/shop/put").text().equals("new"));
        assertThat(ORIGIN.calls()).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /a?q=1 | {"path": "/a"}
            /b     | {"tag": "products"}
            /c     | {"all": true}
            """)
    void anOperatorsPurgeReachesEveryReplica(String target, String body) {
        BOTH.forEach(gateway -> gateway.get("/shop" + target));
        ORIGIN.answer(call -> call.reply(200, "new"));
        assertThat(purge(ONE, body).status()).isEqualTo(200);
        assertThat(ONE.get("/shop" + target).text()).isEqualTo("new");
        Await.until("the other follows", () -> TWO.get("/shop" + target).text().equals("new"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "{\"all\": false}",
                "{\"path\": \"a\"}",
                "{\"tag\": \" \"}",
                "{\"tag\": \"a\", \"all\": true}",
                "{\"tags\": \"a\"}"
            })
    void anUnclearPurgeIsRefused(String body) {
        assertThat(purge(ONE, body).status()).isEqualTo(400);
    }

    @Test
    void withoutRedisCopiesServeAndMissesStayWithinTheHeadroom() {
        ONE.get("/shop/warm");
        ONE.get("/small/stale");
        STATE.freeze();
        ANSWERS.freeze();
        try {
            ORIGIN.forget();
            long began = Clock.SYSTEM.millis();
            List<Http.Reply> cold = Http.times(400, i -> BOTH.get(i % 2).request("GET", "/small/" + i));
            long seconds = (Clock.SYSTEM.millis() - began) / 1000 + 1;
            assertThat(Http.tally(cold)).containsOnlyKeys("200", "503 no-headroom not-sent");
            assertThat((long) ORIGIN.calls().size()).isLessThanOrEqualTo(20 * seconds);
            assertThat(Http.tally(Http.times(50, i -> ONE.request("GET", "/small/stale"))))
                    .containsOnlyKeys("200");
            assertThat(ONE.get("/shop/warm").header("Cache-Status")).contains("hit");
            assertThat(purge(ONE, "{\"path\": \"/warm\"}").json().getBoolean("shared"))
                    .isFalse();
        } finally {
            STATE.thaw();
            ANSWERS.thaw();
        }
        ORIGIN.answer(call -> call.reply(200, "new"));
        Await.until(
                "the purge has got through", () -> TWO.get("/shop/warm").text().equals("new"));
    }

    private static Http.Reply purge(Gateway gateway, String body) {
        return gateway.admin("POST", "/admin/upstreams/shop/purge").json(body).send();
    }
}
