package dev.sluice.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import dev.sluice.testing.RawCaller;
import dev.sluice.testing.RedisServer;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two replicas on one Redis, judged at the partner. Each test has an upstream of its own. */
class LimitsIT {
    private static final String POLICY = """
            upstreams:
              windows: {url: 'URL/windows', limits: [10/s, 25/3s], max-wait: 25s}
              refusal: {url: 'URL/refusal', limits: [20/10min]}
              keys:
                url: URL/keys
                limits: [{rate: 2/10min, per: 'json:/merchant'}]
              reserve:
                url: URL/reserve
                limits: [10/10min]
                reserve: 20%
                routes: [{match: /pay, priority: high}]
              narrow: {url: 'URL/narrow', concurrency: 2, max-wait: 25s}
              leaver: {url: 'URL/leaver', limits: [1/4s], max-wait: 25s}
              shadow: {url: 'URL/shadow', limits: [{rate: 1/10min, shadow: true}]}
              banning:
                url: URL/banning
                max-wait: 0
                pause-on:
                  - {status: 403, body: IP_BLOCKED, for: 30min}
                  - {status: 429, per: 'header:Shop'}
              account:
                url: URL/account
                max-wait: 0
                limits: [3/10min, {rate: 100/10min, cost: 'json:/tokens'}]
              files: {url: 'URL/files', max-wait: 0, limits-of: account}
              narrowly:
                url: URL/narrowly
                max-wait: 0
                pause-on:
                  - {status: 200, json: {/code: THROTTLED}, for: 0}
                  - {status: 429, scope: route, for: 10min}
                routes: [{match: GET /search}, {match: GET /cached, cache: {ttl: 10min}}]
              by-hand: {url: 'URL/by-hand', max-wait: 0}
              retried: {url: 'URL/retried', limits: [2/10min], retries: 1}
              edited: {url: 'URL/edited', limits: [3/10min]}
            """;

    @AutoClose
    private static final RedisServer REDIS = new RedisServer();

    @AutoClose
    private static final Partner PARTNER = new Partner();

    @AutoClose
    private static final Gateway ONE = replica();

    @AutoClose
    private static final Gateway TWO = replica();

    private static final List<Gateway> BOTH = Gateway.startAll(ONE, TWO);

    @BeforeEach
    void answerPlainly() {
        PARTNER.answer(call -> call.reply(200, "ok"));
    }

    @Test
    void aBurstWaitsAndNoWindowIsOverItsLimit() {
        assertThat(Http.tally(Http.times(50, i -> either(i, "GET", "/windows/x"))))
                .isEqualTo(Map.of("200", 50L));

        assertThat(Partner.busiest(PARTNER.calls("/windows"), Duration.ofSeconds(1)))
                .isLessThanOrEqualTo(10);
        assertThat(Partner.busiest(PARTNER.calls("/windows"), Duration.ofSeconds(3)))
                .isLessThanOrEqualTo(25);
    }

    @Test
    void callsAtOneInstantSpendExactlyTheLimitAndTheRestLearnWhenToReturn() {
        List<Http.Reply> replies = Http.times(60, i -> either(i, "GET", "/refusal/x"));

        assertThat(Http.tally(replies)).isEqualTo(Map.of("200", 20L, "429 rate-limited not-sent", 40L));
        assertThat(PARTNER.calls("/refusal")).hasSize(20);
        // A slot whose answer Redis has yet to hear of may count from 1.5 s on: the permit's 950 ms and the margin.
        assertThat(Integer.parseInt(ONE.get("/refusal/x").header("Retry-After")))
                .isBetween(540, 602);
        Await.until(
                "both show the use",
                () -> BOTH.stream()
                        .allMatch(replica -> replica.metric("sluice_limit_used", "upstream=\"refusal\"") == 20));
        assertThat(upstream(TWO, "refusal")
                        .getJsonArray("limits")
                        .getJsonObject(0)
                        .getInteger("used"))
                .isEqualTo(20);
    }

    @Test
    void eachValueHasItsOwnAllowanceAndNoneEntersAKey() {
        List<Http.Reply> replies =
                Http.times(12, i -> either(i, "POST", "/keys/x").json("{\"merchant\": \"shop-" + i % 3 + "\"}"));

        assertThat(Http.tally(replies)).containsEntry("200", 6L);
        assertThat(ONE.request("POST", "/keys/x").json("{\"merchant\": ").send().verdict())
                .isEqualTo("400 bad-request not-sent");
        assertThat(REDIS.cli("--scan").lines())
                .allMatch(key -> key.startsWith("sluice:v1:{")
                        && !key.contains("shop")
                        && !REDIS.cli("pttl", key).equals("-1"));
    }

    @Test
    void theReserveIsLeftForHighPriorityWhichACallerCanOnlyLower() {
        assertThat(Http.tally(Http.times(12, i -> either(i, "GET", "/reserve/x").header("Sluice-Priority", "high"))))
                .containsEntry("200", 8L);
        assertThat(ONE.request("GET", "/reserve/pay")
                        .header("Sluice-Priority", "low")
                        .send()
                        .status())
                .isEqualTo(429);
        assertThat(Http.tally(Http.times(4, i -> either(i, "GET", "/reserve/pay"))))
                .containsEntry("200", 2L);
    }

    @Test
    void concurrencyCountsOverAllReplicasUntilEachAnswerHasEnded() {
        AtomicInteger inFlight = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();
        PARTNER.answer(call -> {
            most.accumulateAndGet(inFlight.incrementAndGet(), Math::max);
            call.response().setChunked(true).write("begun");
            call.after(100, () -> {
                inFlight.decrementAndGet();
                call.response().end();
            });
        });

        assertThat(Http.tally(Http.times(12, i -> either(i, "GET", "/narrow/x"))))
                .isEqualTo(Map.of("200", 12L));
        assertThat(most).hasValueBetween(1, 2);
    }

    @Test
    void aCallerThatVanishesLeavesTheQueueAndIsNeverSent() throws IOException {
        ONE.get("/leaver/first");
        try (var caller = new RawCaller(ONE.port())) {
            caller.write("GET /leaver/gone HTTP/1.1\nHost: sluice\n\n");
            Await.until("it waits", () -> ONE.metric("sluice_queue_waiting", "upstream=\"leaver\"") == 1);
        }

        assertThat(ONE.get("/leaver/last").status()).isEqualTo(200);
        assertThat(PARTNER.calls("/leaver"))
                .extracting(Partner.Seen::target)
                .containsExactly("/leaver/first", "/leaver/last");
    }

    @Test
    void aShadowLimitOnlyReports() {
        assertThat(Http.tally(Http.times(4, i -> ONE.request("GET", "/shadow/x"))))
                .isEqualTo(Map.of("200", 4L));
        assertThat(ONE.metric("sluice_limit_shadowed_total", "upstream=\"shadow\""))
                .isEqualTo(3);
    }

    @Test
    void thePartnersAnswersPauseOneKeyOrAllOnEveryReplica() {
        PARTNER.answer(call -> {
            switch (call.target()) {
                case "/banning/slow" ->
                    call.response()
                            .setStatusCode(429)
                            .putHeader("Retry-After", "600")
                            .end();
                case "/banning/ban" -> call.reply(403, "{\"code\": \"IP_BLOCKED\"}");
                default -> call.reply(200, "ok");
            }
        });
        assertThat(ONE.request("POST", "/banning/slow")
                        .header("Shop", "a")
                        .send()
                        .verdict())
                .isEqualTo("429");
        Await.until(
                "shop a is paused",
                () -> TWO.request("GET", "/banning/x")
                                .header("Shop", "a")
                                .send()
                                .status()
                        == 429);
        assertThat(TWO.request("GET", "/banning/x").header("Shop", "b").send().status())
                .isEqualTo(200);

        assertThat(ONE.post("/banning/ban", "").text()).contains("IP_BLOCKED");
        assertThat(ONE.get("/banning/x").verdict()).isEqualTo("429 upstream-paused not-sent");
        Await.until("all is paused", () -> TWO.get("/banning/x").status() == 429);
        assertThat(Integer.parseInt(TWO.get("/banning/x").header("Retry-After")))
                .isBetween(1700, 1801);
    }

    @Test
    void twoHostsSpendOneAccountsLimitsAndShareItsPauses() {
        assertThat(ONE.request("POST", "/account/x")
                        .json("{\"tokens\": 60}")
                        .send()
                        .status())
                .isEqualTo(200);
        assertThat(TWO.request("POST", "/files/x")
                        .json("{\"tokens\": 60}")
                        .send()
                        .text())
                .contains("\"limit\":\"100/10min cost json:/tokens\"");
        assertThat(TWO.request("POST", "/files/x")
                        .json("{\"tokens\": 101}")
                        .send()
                        .verdict())
                .isEqualTo("400 bad-request not-sent");
        assertThat(Http.tally(Http.times(4, i -> either(i, "GET", "/files/x")))).containsEntry("200", 2L);
        assertThat(upstream(TWO, "files").getString("limits-of")).isEqualTo("account");
        assertThat(TWO.metric("sluice_limit_refusals_total", "limit=\"100/10min cost json:/tokens\""))
                .isEqualTo(1);

        ONE.admin("POST", "/admin/upstreams/files/pause")
                .json("{\"for\": \"30min\"}")
                .send();
        assertThat(ONE.metric("sluice_upstream_paused", "upstream=\"account\"")).isEqualTo(1);
    }

    @Test
    void aRuleCanPauseOneRouteOrNothingAndWhatItMatchesIsNeverCached() {
        PARTNER.answer(call -> call.reply(call.target().endsWith("/search") ? 429 : 200, "{\"code\": \"THROTTLED\"}"));

        assertThat(ONE.get("/narrowly/search").verdict()).isEqualTo("429");
        Await.until(
                "the route is paused",
                () -> TWO.get("/narrowly/search").verdict().contains("upstream-paused"));
        assertThat(TWO.get("/narrowly/cached").text()).contains("THROTTLED");

        PARTNER.answer(call -> call.reply(200, "the resource"));
        assertThat(TWO.get("/narrowly/cached").text()).isEqualTo("the resource");
    }

    @Test
    void anOperatorPausesAndResumesEveryReplica() {
        assertThat(ONE.admin("POST", "/admin/upstreams/by-hand/pause")
                        .json("{\"for\": \"soon\"}")
                        .send()
                        .status())
                .isEqualTo(400);
        assertThat(ONE.admin("POST", "/admin/upstreams/by-hand/pause")
                        .json("{\"for\": \"30min\"}")
                        .send()
                        .status())
                .isEqualTo(200);
        Await.until("the other is paused", () -> TWO.get("/by-hand/x").status() == 429);
        assertThat(TWO.metric("sluice_upstream_paused", "upstream=\"by-hand\"")).isEqualTo(1);

        assertThat(TWO.admin("POST", "/admin/upstreams/by-hand/resume").send().status())
                .isEqualTo(200);
        Await.until("the first sends again", () -> ONE.get("/by-hand/x").status() == 200);
    }

    @Test
    void everyAttemptTakesASlot() {
        PARTNER.answer(Partner.Seen::drop);
        ONE.get("/retried/x");

        assertThat(ONE.get("/retried/x").verdict()).isEqualTo("429 rate-limited not-sent");
        assertThat(PARTNER.calls("/retried")).hasSize(2);
    }

    @Test
    void aRaisedLimitKeepsWhatWasSpent() {
        assertThat(Http.tally(Http.times(5, i -> either(i, "GET", "/edited/x"))))
                .containsEntry("200", 3L);
        BOTH.forEach(replica -> replica.reload(policy().replace("[3/10min]", "[100/s, 5/15min]")));

        assertThat(Http.tally(Http.times(5, i -> either(i, "GET", "/edited/x"))))
                .containsEntry("200", 2L);
    }

    private static Http either(int turn, String method, String target) {
        return BOTH.get(turn % 2).request(method, target);
    }

    private static JsonObject upstream(Gateway replica, String name) {
        return replica.status().getJsonObject("upstreams").getJsonObject(name);
    }

    private static String policy() {
        return POLICY.replace("URL", PARTNER.url());
    }

    // A busy test machine must not look like an outage.
    private static Gateway replica() {
        return new Gateway(policy()).redis(REDIS.url()).env("SLUICE_REDIS_DEADLINE", "900ms");
    }
}
