package dev.sluice.idempotency;

import static dev.sluice.idempotency.ChargingPartner.pay;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import dev.sluice.testing.RedisServer;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Keys while Redis and the replica that used them fail together. */
class KeyRecoveryIT {
    private static final int KEYS = 40;

    @AutoClose
    private final PaymentRig rig = new PaymentRig("""
            upstreams:
              pg:
                url: BANK_URL
                max-wait: 25s
                routes:
                  - {match: POST /payments, idempotency: on}
                  - {match: POST /queued, one-at-a-time: queue, idempotency: on}
            """).env("SLUICE_REDIS_DEADLINE", "900ms");

    private final RedisServer redis = rig.redis;
    private final ChargingPartner bank = rig.bank;
    private final Gateway one = rig.one;
    private final Gateway two = rig.two;

    @Test
    void aKeyOutlivesARollingRestartAndThenAnEmptyRedis() {
        one.start();
        payAll(one);
        bank.on("lost", Partner.Seen::drop);
        pay(one, "/payments", "lost").send();
        two.start();
        one.stop();
        redis.kill();
        redis.start();

        awaitNewKeys(two);
        assertThat(Http.tally(payAll(two))).containsOnlyKeys("409 already-executed unknown");
        Await.until(
                "the loss is named",
                () -> two.admin("GET", "/admin/overview")
                        .send()
                        .text()
                        .contains("lost the records of up to " + (KEYS + 1) + " keys"));
        assertThat(pay(two, "/payments", "lost").send().verdict()).isEqualTo("409 outcome-unknown unknown");
        JsonObject listed = ChargingPartner.unknownOutcome(two, "lost").orElseThrow();
        assertThat(listed.getString("cause")).isEqualTo("record-lost");

        bank.on("lost", ChargingPartner::charge);
        ChargingPartner.resolve(two, listed.getString("id"), "not-executed");
        assertThat(pay(two, "/payments", "lost").send().status()).isEqualTo(201);
    }

    @Test
    void aReplicaThatIsToldToStopWaitsUntilRedisHasItsRecordsAgain() {
        one.start();
        List<String> answers = payAll(one).stream().map(Http.Reply::text).toList();
        redis.kill();
        one.terminate();
        Await.until("it waits", () -> one.log().contains("Waiting for Redis"));
        redis.start();
        one.awaitExit();

        awaitNewKeys(two.start());
        assertThat(payAll(two)).extracting(Http.Reply::text).isEqualTo(answers);
    }

    @Test
    void evictedRecordsAreWrittenBackThoughInfoIsDenied() {
        redis.cli("acl", "setuser", "app", "on", ">secret", "~*", "&*", "+@all", "-@dangerous");
        Stream.of(one, two).forEach(replica -> replica.redis(redis.url().replace("//", "//app:secret@")));
        rig.start();
        List<String> answers = payAll(one).stream().map(Http.Reply::text).toList();
        redis.cli("eval", "return redis.call('DEL', unpack(redis.call('KEYS', '*:once:*')))", "0");

        Await.until(
                "every answer is replayed",
                () -> payAll(two).stream().map(Http.Reply::text).toList().equals(answers));
        assertThat(IntStream.range(0, KEYS))
                .allMatch(i -> bank.calls("order-" + i).size() == 1);
    }

    @Test
    void callsThatWereStillQueuedWhenTheirReplicaDiedLeaveTheirKeysFree() {
        rig.start();
        bank.hold("written");
        pay(one, "/queued", "written").start();
        bank.awaitCall("written");
        IntStream.range(0, KEYS).forEach(i -> pay(one, "/queued", "order-" + i).start());
        Await.until(
                "all wait",
                () -> one.status()
                                .getJsonObject("upstreams")
                                .getJsonObject("pg")
                                .getInteger("waiting-for-key-or-lock")
                        == KEYS);
        one.kill();

        Await.until(
                "the claims have lapsed",
                () -> redis.cli("zcard", "sluice:v1:{pg}:once-running").equals("0"));
        assertThat(Http.tally(payAll(two))).containsOnlyKeys("201");
        assertThat(ChargingPartner.unknownOutcomes(two))
                .extracting(entry -> entry.getString("cause"))
                .containsExactly("replica-lost");
    }

    @Test
    void aFullRedisStillReplaysAndSaysThatItIsFull() {
        one.start();
        List<String> answers = payAll(one).stream().map(Http.Reply::text).toList();
        redis.cli("config", "set", "maxmemory", "1");

        Http.Reply refused = pay(one, "/payments", "new").send();
        assertThat(refused.verdict()).isEqualTo("503 state-unavailable not-sent");
        assertThat(refused.text()).contains("Redis is full");
        Await.until(
                "the diagnosis says so",
                () -> one.admin("GET", "/admin/overview").send().text().contains("is full"));
        assertThat(payAll(one)).extracting(Http.Reply::text).isEqualTo(answers);
    }

    private static List<Http.Reply> payAll(Gateway gateway) {
        return Http.times(KEYS, i -> pay(gateway, "/payments", "order-" + i));
    }

    private static void awaitNewKeys(Gateway gateway) {
        Await.until(
                "new keys flow", () -> pay(gateway, "/payments", "new").send().status() == 201);
    }
}
