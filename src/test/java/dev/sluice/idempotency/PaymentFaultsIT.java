package dev.sluice.idempotency;

import static dev.sluice.idempotency.ChargingPartner.pay;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Http.Reply;
import dev.sluice.testing.Partner.Seen;
import dev.sluice.testing.RedisServer;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys and locks on two replicas, while Redis or one of them fails. */
class PaymentFaultsIT {
    @AutoClose
    private static final PaymentRig RIG = new PaymentRig("""
            upstreams:
              pg:
                url: BANK_URL
                breaker: off
                routes:
                  - {match: POST /payments, idempotency: on}
                  - {match: POST /deduped, idempotency: {partner-dedupes: 1h}}
                  - {match: POST /scarce, limits: [1/h], idempotency: {partner-dedupes: 1h}}
                  - {match: "POST /locked/{name}", one-at-a-time: "{name}", max-wait: 0}
                  - {match: POST /queued, one-at-a-time: queued, idempotency: on, max-wait: 50s}
            """).env("SLUICE_REDIS_DEADLINE", "500ms");

    private final RedisServer redis = RIG.redis;
    private final ChargingPartner bank = RIG.bank;
    private final Gateway one = RIG.one;
    private final Gateway two = RIG.two;

    @BeforeAll
    static void start() {
        RIG.start();
        // Before any fault: once Redis has lost its state, a slot that nobody took may count as spent.
        assertThat(settled(() -> pay(RIG.one, "/scarce", "only-slot")).verdict())
                .isEqualTo("201");
    }

    @BeforeEach
    void awaitClaims() {
        for (Gateway gateway : List.of(one, two)) {
            Await.until(
                    "keyed calls pass",
                    () -> pay(gateway, "/payments", UUID.randomUUID().toString())
                                    .send()
                                    .status()
                            == 201);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"restart", "flush", "evict"})
    void recordsAndLocksOutliveARedisThatLosesThem(String loss) {
        String paid = pay(one, "/payments", loss + "-paid").send().text();
        bank.on(loss + "-lost", Seen::drop);
        pay(one, "/payments", loss + "-lost").send();
        bank.hold(loss + "-running");
        Future<Reply> running = pay(one, "/payments", loss + "-running").start();
        bank.hold(loss + "-locked");
        Future<Reply> locked = pay(one, "/locked/" + loss, loss + "-locked").start();
        List<Seen> held = List.of(bank.awaitCall(loss + "-running"), bank.awaitCall(loss + "-locked"));

        switch (loss) {
            case "restart" -> {
                redis.kill();
                redis.start();
            }
            case "flush" -> redis.cli("flushall");
            default -> {
                redis.cli("config", "set", "maxmemory-policy", "allkeys-random");
                redis.cli("config", "set", "maxmemory", "1");
                Await.until(
                        "keys are evicted", () -> !redis.cli("info", "stats").contains("evicted_keys:0"));
                redis.cli("config", "set", "maxmemory", "0");
            }
        }

        assertThat(settled(() -> pay(two, "/payments", loss + "-paid")).text()).isEqualTo(paid);
        assertThat(settled(() -> pay(two, "/payments", loss + "-lost")).verdict())
                .isEqualTo("409 outcome-unknown unknown");
        assertThat(settled(() -> pay(two, "/payments", loss + "-running").header("Sluice-Max-Wait", "0"))
                        .verdict())
                .isEqualTo("409 in-progress unknown");
        assertThat(settled(() -> pay(two, "/locked/" + loss, "rival")).verdict())
                .isEqualTo("409 locked not-sent");
        assertThat(ChargingPartner.unknownOutcome(two, loss + "-lost")).isPresent();
        held.forEach(ChargingPartner::charge);
        assertThat(Http.tally(Http.all(List.of(running, locked)))).containsOnlyKeys("201");
    }

    @Test
    void withoutRedisOnlyCallsThatThePartnerDedupesAreSent() {
        redis.kill();
        try {
            assertThat(pay(one, "/payments", "away").send().verdict()).isEqualTo("503 state-unavailable unknown");
            assertThat(pay(one, "/locked/away", "away").send().verdict()).isEqualTo("503 state-unavailable not-sent");
            assertThat(one.admin("GET", "/admin/upstreams/pg/unknown-outcomes")
                            .send()
                            .status())
                    .isEqualTo(503);
            assertThat(pay(one, "/deduped", "forwarded").send().verdict()).isEqualTo("201");
        } finally {
            redis.start();
        }
        awaitClaims();

        assertThat(pay(two, "/deduped", "forwarded").send().header("Sluice-Replayed"))
                .isEqualTo("true");
        assertThat(bank.calls("away")).isEmpty();
    }

    @Test
    void afterAnOutageAKeyThatMayHaveBeenForwardedIsNeverSaidToBeUnsent() {
        redis.freeze();
        Await.until("Redis is missed", () -> two.metric("sluice_on_share") == 1);
        redis.thaw();
        Await.until("Redis is back", () -> two.metric("sluice_on_share") == 0);
        awaitClaims();

        assertThat(pay(two, "/scarce", "perhaps-forwarded").send().verdict()).isEqualTo("429 rate-limited unknown");
    }

    @Test
    void aClaimThatRunsAfterAThawDoesNotUseUpItsKey() {
        redis.freeze();
        List<Reply> refused = Http.times(10, i -> pay(one, "/payments", "thaw" + i));
        redis.thaw();

        assertThat(Http.tally(refused)).containsOnlyKeys("503 state-unavailable unknown");
        for (int i = 0; i < 10; i++) {
            String key = "thaw" + i;
            assertThat(settled(() -> pay(two, "/payments", key)).verdict()).isEqualTo("201");
            assertThat(bank.calls(key)).hasSize(1);
        }
    }

    @Test
    void aReplicaThatWasFrozenPastItsLeaseDoesNotSendAKeyThatWasFreedMeanwhile() {
        bank.hold("ahead");
        pay(two, "/queued", "ahead").start();
        Seen ahead = bank.awaitCall("ahead");
        Future<Reply> frozen =
                pay(one, "/queued", "frozen").leaveAfter(Duration.ofSeconds(50)).start();
        Await.until(
                "it has its claim, and waits for the lock",
                () -> one.status()
                                .getJsonObject("upstreams")
                                .getJsonObject("pg")
                                .getInteger("waiting-for-key-or-lock")
                        == 1);
        one.signal("STOP");
        String paid;
        try {
            ChargingPartner.charge(ahead);

            paid = settled(() -> pay(two, "/queued", "frozen")).text();
        } finally {
            one.signal("CONT");
        }

        assertThat(Await.result(frozen).verdict()).matches("503 \\S+ unknown");
        assertThat(bank.calls("frozen")).hasSize(1);
        assertThat(settled(() -> pay(one, "/queued", "frozen")).text()).isEqualTo(paid);
    }

    @Test
    void aDeadReplicasCallIsUnknownAndItsLockStaysHeld() {
        bank.hold("orphan");
        bank.hold("orphan-lock");
        pay(one, "/payments", "orphan").start();
        pay(one, "/locked/orphan", "orphan-lock").start();
        bank.awaitCall("orphan");
        bank.awaitCall("orphan-lock");

        one.kill();
        one.launch();

        Await.until(
                "it is listed",
                () -> ChargingPartner.unknownOutcome(two, "orphan").isPresent());
        assertThat(settled(() -> pay(two, "/payments", "orphan")).verdict()).isEqualTo("409 outcome-unknown unknown");
        assertThat(settled(() -> pay(two, "/locked/orphan", "rival")).verdict()).isEqualTo("409 locked not-sent");
        one.awaitReady();
    }

    @Test
    void aDrainWaitsForACallWhoseCallerHasLeft() {
        bank.hold("drained");
        Http payment = pay(one, "/payments", "drained");
        Future<Reply> left = payment.start();
        Seen call = bank.awaitCall("drained");
        one.terminate();
        payment.leave();
        Await.result(left);
        Await.until(
                "the replica takes no more calls", () -> one.get("/pg/other").status() != 201);

        call.reply(201, "paid");
        one.awaitExit();
        one.launch();

        assertThat(settled(() -> pay(two, "/payments", "drained")).text()).isEqualTo("paid");
        one.awaitReady();
    }

    /** The first reply that was made with Redis. */
    private static Reply settled(Supplier<Http> call) {
        AtomicReference<Reply> reply = new AtomicReference<>();
        Await.until(
                "Redis is back",
                () -> reply.updateAndGet(last -> call.get().send()).status() != 503);
        return reply.get();
    }
}
