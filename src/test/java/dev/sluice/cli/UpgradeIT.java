package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Digest;
import dev.sluice.idempotency.record.UsedKey;
import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.JsonView;
import dev.sluice.testing.Partner;
import dev.sluice.testing.RedisServer;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The first release beside the current build, on one Redis. {@code scripts/upgrade-test} builds it and runs this. */
class UpgradeIT {
    private static final String POLICY = """
            upstreams:
              limited:
                url: %1$s
                limits: [20/s]
                margin: 500ms
                max-wait: 30s
              pg:
                url: %1$s
                limits: [100/s]
                routes:
                  - {name: payments, match: POST /payments, idempotency: {required: true}}
                  - {name: prices, match: "GET /prices/{id}", cache: {ttl: 10min}}
            """;

    private static Partner partner;
    private static RedisServer redis;
    private static Gateway released;
    private static Gateway current;

    @BeforeAll
    static void start() {
        partner = new Partner(call -> {
            if (call.body().toString().equals("hang up")) {
                call.drop();
            } else if (call.body().toString().equals("answer 504")) {
                call.reply(504, "who knows");
            } else {
                call.reply(200, UUID.randomUUID().toString());
            }
        });
        redis = new RedisServer();
        released = replica().released();
        current = replica();
        Gateway.startAll(released, current);
    }

    @BeforeEach
    void awaitBoth() {
        for (Gateway replica : List.of(released, current)) {
            Await.until(replica.id() + " hears from both", () -> {
                JsonView overview = overview(replica);
                return overview.at("partial").is(false)
                        && overview.at("replicas").items().size() == 2
                        && Stream.of("pg", "limited")
                                .allMatch(name -> overview.at("upstreams")
                                        .at(name)
                                        .at("state")
                                        .is("shared"));
            });
        }
    }

    @AfterAll
    static void stop() {
        Stream.of(released, current).filter(Objects::nonNull).forEach(Gateway::close);
        redis.close();
        partner.close();
    }

    @Test
    void oneLimitHoldsAcrossBoth() {
        List<Http.Reply> replies =
                Http.times(80, i -> (i % 2 == 0 ? released : current).request("GET", "/limited/limited"));
        assertThat(Http.tally(replies)).containsOnlyKeys("200");
        assertThat(Partner.busiest(partner.calls("/limited"), Duration.ofSeconds(1)))
                .isLessThanOrEqualTo(20);
    }

    @Test
    void eachReplaysTheOthersPayments() {
        bothWays((first, second) -> {
            String key = "paid-" + first.id();
            String answer = pay(first, key, "{\"a\": 1, \"b\": 2}").text();
            assertThat(pay(second, key, "{\"a\": 1, \"b\": 2}").text()).isEqualTo(answer);
            assertThat(pay(second, key, "{\"a\": 3}").header("Sluice-Error")).isEqualTo("key-reused");
            assertThat(charges(key)).isOne();
        });
    }

    @Test
    void eachHonoursAndListsTheOthersUnknownOutcomes() {
        bothWays((first, second) -> {
            String key = "lost-" + first.id();
            assertThat(pay(first, key, "hang up").header("Sluice-Outcome")).isEqualTo("unknown");
            assertThat(pay(second, key, "hang up").header("Sluice-Error")).isEqualTo("outcome-unknown");
            assertThat(second.admin("GET", "/admin/upstreams/pg/unknown-outcomes")
                            .send()
                            .text())
                    .contains(key);
            assertThat(charges(key)).isOne();
        });
    }

    @Test
    void eachServesAndPurgesTheOthersCacheEntries() {
        bothWays((first, second) -> {
            String path = "/pg/prices/" + first.id();
            long stored = cacheEntries();
            String price = first.get(path).text();
            Await.until("Redis has the entry", () -> cacheEntries() > stored);
            assertThat(second.get(path).text()).isEqualTo(price);
            second.admin("POST", "/admin/upstreams/pg/purge")
                    .json("{\"all\": true}")
                    .send();
            Await.until(
                    "the purge reaches the other", () -> !first.get(path).text().equals(price));
        });
    }

    @Test
    void eachReadsTheOthersStatusAndEvents() {
        bothWays((first, second) -> {
            assertThat(overview(second).at("replicas").items())
                    .hasSize(2)
                    .allSatisfy(replica ->
                            assertThat(replica.at("policy-hash").text()).isNotEmpty());
            Await.until(
                    "its events are shared",
                    () -> second.admin("GET", "/admin/events?limit=1000")
                            .send()
                            .text()
                            .contains("\"replica\":\"" + first.id() + "\""));
        });
    }

    @Test
    void theStatusAndTheOverviewKeepEveryReleasedMember() {
        for (String target : List.of("/admin/status", "/admin/overview")) {
            JsonObject before = released.admin("GET", target).send().json();
            JsonObject after = current.admin("GET", target).send().json();
            assertThat(members("", after))
                    .containsAll(members("", before)
                            .filter(path -> !path.matches(".*/(series/values|traffic/\\w+|tightest)/.*"))
                            .toList());
        }
    }

    @Test
    void theReleaseNeverResendsAKeyWhoseAnswerSaidNothing() {
        assertThat(pay(current, "inconclusive", "answer 504").header("Sluice-Outcome"))
                .isEqualTo("unknown");
        assertThat(pay(released, "inconclusive", "answer 504").header("Sluice-Error"))
                .isEqualTo("outcome-unknown");
        assertThat(charges("inconclusive")).isOne();
    }

    @Test
    void aKeyThatTheReleaseUsedOutlivesItAndRedissData() {
        pay(released, "outlives", "{}");
        String id = Digest.of("pg", null, null, "outlives");
        String field = HexFormat.of()
                .withPrefix("\\x")
                .formatHex(ByteBuffer.allocate(8).putLong(UsedKey.hash(id)).array());
        Await.until(
                "the index has it",
                () -> redis.cli("--quoted-input", "hexists", "sluice:v1:{pg}:once-index", "\"" + field + "\"")
                        .equals("1"));
        // A replica that starts has read the whole index before it is ready.
        current.stop();
        current.start();
        released.stop();
        redis.cli("flushall");
        try {
            Await.until(
                    "Redis is restored", () -> pay(current, "outlives", "{}").status() != 503);
            assertThat(charges("outlives")).isOne();
        } finally {
            released.start();
        }
    }

    @Test
    void aRollbackKeepsWhatTheCurrentBuildStored() {
        String answer = pay(current, "before-rollback", "{}").text();
        current.stop();
        current.released().start();
        try {
            awaitBoth();
            assertThat(pay(current, "before-rollback", "{}").text()).isEqualTo(answer);
            assertThat(pay(current, "after-rollback", "{}").status()).isEqualTo(200);
        } finally {
            current.stop();
            current.upgraded().start();
        }
        awaitBoth();
        assertThat(pay(current, "after-rollback", "{}").header("Sluice-Replayed"))
                .isEqualTo("true");
        assertThat(List.of(charges("before-rollback"), charges("after-rollback")))
                .containsOnly(1L);
    }

    private static void bothWays(BiConsumer<Gateway, Gateway> check) {
        check.accept(released, current);
        check.accept(current, released);
    }

    private static Gateway replica() {
        return new Gateway(POLICY.formatted(partner.url())).redis(redis.url()).env("SLUICE_REDIS_DEADLINE", "2s");
    }

    private static Http.Reply pay(Gateway replica, String key, String body) {
        return replica.request("POST", "/pg/payments")
                .header("Idempotency-Key", key)
                .json(body)
                .send();
    }

    private static long charges(String key) {
        return partner.calls("/payments").stream()
                .filter(call -> key.equals(call.header("Idempotency-Key")))
                .count();
    }

    private static long cacheEntries() {
        return redis.cli("keys", "*:cache:entry:*").lines().count();
    }

    private static JsonView overview(Gateway replica) {
        return new JsonView(replica.admin("GET", "/admin/overview").send().json());
    }

    /** The path of every member, with all of an array's items under one. */
    private static Stream<String> members(String path, Object value) {
        if (value instanceof JsonObject object) {
            return object.fieldNames().stream()
                    .flatMap(name -> Stream.concat(
                            Stream.of(path + "/" + name), members(path + "/" + name, object.getValue(name))));
        }
        return value instanceof JsonArray array ? array.stream().flatMap(item -> members(path, item)) : Stream.empty();
    }
}
