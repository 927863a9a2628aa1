package dev.sluice.oauth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.JsonView;
import dev.sluice.testing.Partner;
import dev.sluice.testing.Ports;
import dev.sluice.testing.RedisServer;
import io.vertx.core.json.JsonObject;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Two replicas and a partner that accepts only its latest token. */
class OAuthIT {
    private static final String SECRET = "s3cr:et+{x}";
    private static final AtomicInteger ISSUED = new AtomicInteger();
    private static final AtomicReference<String> VALID = new AtomicReference<>("");

    @AutoClose
    private static final Partner PARTNER = new Partner(OAuthIT::answer);

    @AutoClose
    private static final RedisServer REDIS = new RedisServer();

    @AutoClose
    private static final Gateway ONE = gateway();

    @AutoClose
    private static final Gateway TWO = gateway();

    private static final List<Gateway> BOTH = List.of(ONE, TWO);

    private static Gateway gateway() {
        return new Gateway("""
                upstreams:
                  pg:
                    url: URL
                    oauth: {url: URL/token, client-id: shop, client-secret: "${SECRET}", scope: [pay, read], renew-gap: 0}
                    routes: [{match: POST /pay, idempotency: on}]
                  own:
                    url: URL
                    limits: [1/h]
                    max-wait: 0
                    oauth:
                      url: URL/own-token?v=1
                      json: {key: "${SECRET}", version: 2}
                      token: /response/token
                      expires-at: /response/until
                      header: "X-Token: {token}"
                  down:
                    url: URL
                    oauth: {url: "http://127.0.0.1:CLOSED/token", client-id: shop, client-secret: "${SECRET}"}
                """.replace("URL", PARTNER.url()).replace("CLOSED", "" + Ports.free()))
                .env("SECRET", SECRET)
                .env("SLUICE_REDIS_DEADLINE", "5s")
                .redis(REDIS.url());
    }

    @BeforeAll
    static void start() {
        Gateway.startAll(ONE, TWO);
    }

    @Test
    void aRevocationUnderLoadCostsOneTokenAndDoublesNoPayment() {
        assertThat(Http.tally(Http.times(40, i -> pay(i, "before-" + i)))).containsOnlyKeys("200");
        assertThat(ISSUED).hasValue(1);
        Partner.Seen request = PARTNER.calls("/token").get(0);
        assertThat(request.body()).hasToString("grant_type=client_credentials&scope=pay+read");
        assertThat(Base64.getDecoder().decode(request.header("Authorization").substring("Basic ".length())))
                .asString(StandardCharsets.US_ASCII)
                .isEqualTo("shop:s3cr%3Aet%2B%7Bx%7D");

        VALID.set("");
        assertThat(Http.tally(Http.times(100, i -> pay(i, "during-" + i)))).containsKey("401");
        assertThat(Http.tally(Http.times(100, i -> pay(i, "during-" + i)))).containsOnlyKeys("200");

        assertThat(ISSUED).hasValue(2);
        assertThat(PARTNER.calls("/pay").stream()
                        .filter(call -> call.header("Authorization").equals("Bearer " + VALID.get()))
                        .map(call -> call.header("Idempotency-Key")))
                .hasSize(100)
                .doesNotHaveDuplicates();
        assertThat(ONE.metric("sluice_oauth_token_remaining_seconds", "upstream=\"pg\""))
                .isGreaterThan(3000);
        assertShowsNoSecret();
    }

    @Test
    void aPartnersOwnTokenRequestTakesNoSlot() {
        assertThat(ONE.request("GET", "/own/echo")
                        .header("X-Token", "mine")
                        .send()
                        .text())
                .isEqualTo("[own-token]");

        assertThat(PARTNER.calls("/own-token?v=1").get(0).body().toJsonObject())
                .isEqualTo(JsonObject.of("key", SECRET, "version", 2));
    }

    @Test
    void withoutATokenACallIsNotSentAndLearnsWhy() {
        Http.Reply refused = ONE.get("/down/never");

        assertThat(refused.verdict()).isEqualTo("502 upstream-unreachable not-sent");
        assertThat(refused.text()).contains("no OAuth token", "token endpoint");
        assertThat(PARTNER.calls("/never")).isEmpty();
        assertThat(new JsonView(ONE.status())
                        .at("upstreams")
                        .at("down")
                        .at("oauth")
                        .at("error")
                        .text())
                .contains("token endpoint");
        assertShowsNoSecret();
    }

    private static Http pay(int replica, String key) {
        return BOTH.get(replica % 2)
                .request("POST", "/pg/pay")
                .header("Idempotency-Key", key)
                .body("100");
    }

    private static void assertShowsNoSecret() {
        Stream<String> inRedis = REDIS.cli("keys", "*oauth*").lines().map(key -> key + REDIS.cli("hgetall", key));
        Stream<String> shown = BOTH.stream()
                .flatMap(gateway -> Stream.of(
                        gateway.log(),
                        gateway.metrics(),
                        gateway.status().encode(),
                        gateway.admin("GET", "/admin/events").send().text()));
        assertThat(Stream.concat(inRedis, shown))
                .allSatisfy(text -> assertThat(text).doesNotContain("s3cr", "issued-"));
    }

    private static void answer(Partner.Seen call) {
        if (call.target().equals("/token")) {
            VALID.set("issued-" + ISSUED.incrementAndGet());
            call.reply(
                    200,
                    JsonObject.of("access_token", VALID.get(), "expires_in", 3600)
                            .encode());
        } else if (call.target().startsWith("/own-token")) {
            long until = Instant.now().plusSeconds(600).getEpochSecond();
            call.reply(
                    200,
                    JsonObject.of("response", JsonObject.of("token", "own-token", "until", until))
                            .encode());
        } else if (call.target().equals("/echo")) {
            call.reply(200, call.headers().getAll("X-Token").toString());
        } else {
            call.reply(("Bearer " + VALID.get()).equals(call.header("Authorization")) ? 200 : 401, "");
        }
    }
}
