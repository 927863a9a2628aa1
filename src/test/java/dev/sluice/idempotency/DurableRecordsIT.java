package dev.sluice.idempotency;

import static dev.sluice.idempotency.ChargingPartner.pay;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import dev.sluice.testing.PostgresServer;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.Relay;
import io.vertx.core.Future;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DurableRecordsIT {
    private static final int KEYS = 30;

    @AutoClose
    private final RedisServer redis = new RedisServer();

    @AutoClose
    private final PostgresServer postgres = new PostgresServer();

    @AutoClose
    private final Relay relay = new Relay(postgres.port());

    @AutoClose
    private final ChargingPartner bank = new ChargingPartner();

    @AutoClose
    private final Gateway plain = replica().redis(redis.url());

    @AutoClose
    private final Gateway durable = replica()
            .env("SLUICE_RECORDS_URL", postgres.url("admin").replace(":" + postgres.port(), ":" + relay.port()));

    @Test
    void keysAreHonouredOnTheWayThereAndBack() {
        plain.start();
        List<String> before = payAll(plain, "before");
        durable.redis(redis.url()).start();
        Http.times(2 * KEYS, i -> pay(i % 2 == 0 ? plain : durable, "/payments", "mixed" + i / 2));
        List<String> mixed = payAll(durable, "mixed");
        assertThat(payAll(plain, "mixed")).isEqualTo(mixed);
        assertThat(durable.status().encode()).contains("a replica without SLUICE_RECORDS_URL has a seat");

        plain.stop();
        awaitNone("needing-redis");
        redis.kill();
        assertThat(payAll(durable, "before")).isEqualTo(before);
        List<String> away = payAll(durable, "away");

        redis.start();
        awaitNone("behind-in-redis");
        plain.start();
        assertThat(payAll(plain, "away")).isEqualTo(away);
        List<String> back = payAll(durable, "back");
        durable.stop();
        assertThat(payAll(plain, "back")).isEqualTo(back);
        assertThat(payAll(plain, "before")).isEqualTo(before);

        List<String> meanwhile = payAll(plain, "meanwhile");
        plain.stop();
        assertThat(payAll(durable.start(), "meanwhile")).isEqualTo(meanwhile);
        assertThat(Stream.of("before", "mixed", "away", "back", "meanwhile")
                        .flatMap(prefix -> IntStream.range(0, KEYS).mapToObj(i -> bank.calls(prefix + i))))
                .allSatisfy(calls -> assertThat(calls).hasSize(1));
    }

    @Test
    void noFaultOfPostgresDoublesAPaymentOrHangsACall() {
        durable.env("SLUICE_SECRET_KEY", "k".repeat(32)).start();
        List<String> paid = payAll(durable, "paid");
        bank.on("lost-marker", Partner.Seen::drop);
        pay(durable, "/payments", "lost-marker").send();
        assertThat(postgres.sql("SELECT call, facts, encode(answer, 'escape') FROM sluice_records"))
                .contains("encrypted")
                .doesNotContain("marker", "charge-");

        relay.holdReplies();
        assertThat(pay(durable, "/payments", "unanswered").send().verdict()).startsWith("503 state-unavailable");
        relay.sever();
        relay.release();
        assertThat(payUntilAnswered(durable, "unanswered")).startsWith("charge-");

        bank.hold("frozen");
        Future<Http.Reply> underWay = pay(durable, "/payments", "frozen").start();
        Partner.Seen charge = bank.awaitCall("frozen");
        relay.hold();
        charge.reply(201, "charged while frozen");
        assertThat(Await.result(underWay).text()).isEqualTo("charged while frozen");
        relay.sever();
        relay.release();
        assertThat(payUntilAnswered(durable, "frozen")).isEqualTo("charged while frozen");

        postgres.stop();
        assertThat(pay(durable, "/deduped", "blind").send().verdict()).startsWith("503 state-unavailable");
        Await.until(
                "the diagnosis names it",
                () -> durable.admin("GET", "/admin/overview").send().text().contains("cannot use the database"));
        durable.kill();
        durable.start();
        postgres.start();
        assertThat(payAll(durable, "paid")).isEqualTo(paid);

        postgres.sql("TRUNCATE sluice_records");
        String kept = payUntilAnswered(durable, "kept");
        postgres.sql("DELETE FROM sluice_records");
        postgres.stop();
        postgres.start();
        Await.until(
                "the replica has written back",
                () -> postgres.sql("SELECT count(*) FROM sluice_records").equals("1"));
        assertThat(payUntilAnswered(durable, "kept")).isEqualTo(kept);
        assertThat(Stream.of("unanswered", "frozen", "blind", "kept")
                        .map(key -> bank.calls(key).size()))
                .containsExactly(1, 1, 0, 1);
    }

    @Test
    void deferredCallsOutliveTheirReplicaAndWaitForTheRightKey() {
        durable.env("SLUICE_SECRET_KEY", "k".repeat(32))
                .env("SLUICE_DRAIN_TIMEOUT", "5s")
                .start();
        durable.admin("POST", "/admin/upstreams/pg/pause")
                .json("{\"for\": \"1h\"}")
                .send();
        List<Http.Reply> accepted = Http.times(
                KEYS,
                i -> pay(durable, "/payouts", "out" + i)
                        .header("Prefer", "respond-async")
                        .header("Authorization", "Bearer marker"));
        assertThat(Http.tally(accepted)).containsOnlyKeys("202");
        assertThat(postgres.sql("SELECT call, facts, encode(answer, 'escape') FROM sluice_records"))
                .doesNotContain("marker", "amount");
        durable.stop();

        durable.env("SLUICE_SECRET_KEY", "w".repeat(32)).start();
        Await.until("it meets them", () -> durable.metric("sluice_decryption_failures_total") > 0);
        assertThat(durable.get(accepted.get(0).header("Location")).verdict()).startsWith("503 state-unavailable");
        durable.stop();
        assertThat(bank.calls("out0")).isEmpty();

        durable.env("SLUICE_SECRET_KEY", "k".repeat(32)).start();
        accepted.forEach(reply -> Await.until(
                "it has a result", () -> durable.get(reply.header("Location")).status() == 201));
        assertThat(IntStream.range(0, KEYS).map(i -> bank.calls("out" + i).size()))
                .containsOnly(1);
    }

    private List<String> payAll(Gateway gateway, String prefix) {
        return IntStream.range(0, KEYS)
                .mapToObj(i -> payUntilAnswered(gateway, prefix + i))
                .toList();
    }

    private static String payUntilAnswered(Gateway gateway, String key) {
        AtomicReference<Http.Reply> last = new AtomicReference<>();
        Await.until(
                key + " is answered",
                () -> last.updateAndGet(earlier ->
                                        pay(gateway, "/payments", key).send())
                                .status()
                        == 201);
        return last.get().text();
    }

    private void awaitNone(String list) {
        Await.until(
                "no upstream is " + list,
                () -> durable.status()
                        .getJsonObject("postgres")
                        .getJsonArray(list)
                        .isEmpty());
    }

    private Gateway replica() {
        return new Gateway("""
                upstreams:
                  pg:
                    url: %s
                    routes:
                      - {match: POST /payments, idempotency: on}
                      - {match: POST /payouts, idempotency: on, deferred: on}
                      - {match: POST /deduped, idempotency: {partner-dedupes: 24h}}
                """.formatted(bank.url()));
    }
}
