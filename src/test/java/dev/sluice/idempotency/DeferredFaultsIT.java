package dev.sluice.idempotency;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.RedisServer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Deferred calls on two replicas that share a Redis, while replicas die and Redis loses its data. */
class DeferredFaultsIT {
    private static final int BATCH = 60;

    @AutoClose
    private static final PaymentRig RIG =
            new PaymentRig("""
            upstreams:
              pg:
                url: BANK_URL
                limits: [30/s]
                routes:
                  - {match: POST /payouts, idempotency: on, deferred: on}
                  - {match: POST /rarer, limits: [1/25s], idempotency: on, deferred: on}
                  - {match: POST /rare, limits: [1/20s], idempotency: on, deferred: on}
            """).env("SLUICE_SECRET_KEY", "a-secret-key-of-thirty-two-chars");

    private final RedisServer redis = RIG.redis;
    private final ChargingPartner bank = RIG.bank;
    private final Gateway one = RIG.one;
    private final Gateway two = RIG.two;

    @BeforeAll
    static void start() {
        RIG.start();
    }

    @Test
    void aBatchOutlivesALossOfRedisAndAWithdrawnCallStaysWithdrawn() {
        one.admin("POST", "/admin/upstreams/pg/pause").json("{\"for\": \"1h\"}").send();
        List<Http.Reply> accepted = Http.times(BATCH, i -> defer(one, "/payouts", "lost-" + i));
        Http.Reply withdrawn = defer(one, "/payouts", "withdrawn").send();
        assertThat(two.request("DELETE", withdrawn.header("Location")).send().status())
                .isEqualTo(204);

        redis.cli("flushall");
        Await.until("the pause is lifted", () -> {
            two.admin("POST", "/admin/upstreams/pg/resume").send();
            return !bank.calls("lost-0").isEmpty();
        });

        for (int i = 0; i < BATCH; i++) {
            String location = accepted.get(i).header("Location");
            Await.until("it has its answer", () -> two.get(location).status() == 201);
            assertThat(bank.calls("lost-" + i)).hasSize(1);
        }
        assertThat(two.get(withdrawn.header("Location")).verdict()).isEqualTo("404 withdrawn not-sent");
        assertThat(bank.calls("withdrawn")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"once-due", "once-places", "once-due once-places"})
    void aCallIsSentThoughRedisHasSilentlyLostTheDueList(String lost) {
        String key = "without-" + lost.replace(' ', '+');
        one.admin("POST", "/admin/upstreams/pg/pause").json("{\"for\": \"1h\"}").send();
        String location = defer(one, "/payouts", key).send().header("Location");

        redis.cli(("del " + lost).replace("once-", "sluice:v1:{pg}:once-").split(" "));

        // A look at the call's location would list it again.
        Await.until("it is sent", () -> {
            two.admin("POST", "/admin/upstreams/pg/resume").send();
            return !bank.calls(key).isEmpty();
        });
        Await.until("it has its answer", () -> two.get(location).status() == 201);
        Await.until(
                "nothing is left on the list",
                () -> redis.cli("exists", "sluice:v1:{pg}:once-due").equals("0"));
        assertThat(bank.calls(key)).hasSize(1);
    }

    @Test
    void aKilledReplicasWrittenCallIsUnknownAndItsQueuedOneIsSentByAnother() {
        two.stop();
        bank.hold("written");
        Http.Reply written = defer(one, "/rare", "written").send();
        Http.Reply queued = defer(one, "/rare", "queued")
                .header("Authorization", "Bearer marker")
                .send();
        bank.awaitCall("written");
        awaitPlace("taken:POST /rare");

        one.kill();
        RIG.start();

        assertThat(bank.awaitCall("queued").header("Authorization")).isEqualTo("Bearer marker");
        Await.until(
                "both have ended",
                () -> two.get(queued.header("Location")).status() == 201
                        && two.get(written.header("Location")).status() != 202);
        assertThat(two.get(written.header("Location")).verdict()).isEqualTo("409 outcome-unknown unknown");
        assertThat(bank.calls("written")).hasSize(1);
    }

    @Test
    void aStoppingReplicaGivesItsCallsBackWhileALiveOneIsStillUnderWay() {
        two.stop();
        bank.hold("live");
        var live = ChargingPartner.pay(one, "/rarer", "live").start();
        var atTheBank = bank.awaitCall("live");
        String location = defer(one, "/rarer", "given back").send().header("Location");
        awaitPlace("taken:POST /rarer");

        one.terminate();
        awaitPlace("waiting:POST /rarer");
        ChargingPartner.charge(atTheBank);

        assertThat(Await.result(live).status()).isEqualTo(201);
        one.awaitExit();
        assertThat(bank.calls("given back")).isEmpty();
        RIG.start();
        two.request("DELETE", location).send();
    }

    private void awaitPlace(String part) {
        Await.until(
                "a call is in " + part,
                () -> redis.cli("hvals", "sluice:v1:{pg}:once-places").contains(part + "\n"));
    }

    private static Http defer(Gateway gateway, String path, String key) {
        return ChargingPartner.pay(gateway, path, key).header("Prefer", "respond-async");
    }
}
