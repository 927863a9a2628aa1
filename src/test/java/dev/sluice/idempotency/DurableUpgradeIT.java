package dev.sluice.idempotency;

import static dev.sluice.idempotency.ChargingPartner.pay;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Partner;
import dev.sluice.testing.PostgresServer;
import dev.sluice.testing.RedisServer;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DurableUpgradeIT {
    @AutoClose
    private final RedisServer redis = new RedisServer();

    @AutoClose
    private final ChargingPartner bank = new ChargingPartner();

    @AutoClose
    private final Gateway released = replica().released();

    @AutoClose
    private final Gateway current = replica();

    @Test
    void theReleaseSharesKeysWithAReplicaOnPostgres() throws IOException {
        try (PostgresServer postgres = new PostgresServer()) {
            String old = paid(released.start(), "old");
            current.env("SLUICE_RECORDS_URL", postgres.url("admin")).start();
            String fresh = paid(current, "new");
            assertThat(paid(released, "new")).isEqualTo(fresh);

            released.stop();
            Await.until(
                    "the keys are copied",
                    () -> current.status()
                            .getJsonObject("postgres")
                            .getJsonArray("needing-redis")
                            .isEmpty());
            redis.kill();
            assertThat(paid(current, "old")).isEqualTo(old);
        }
    }

    @Test
    void theReleaseNeitherReplaysNorResendsAnEncryptedRecord() {
        Gateway.startAll(released, current.env("SLUICE_SECRET_KEY", "k".repeat(32)));
        assertThat(paid(released, "old")).isEqualTo(paid(current, "old"));
        paid(current, "answered");
        bank.on("lost", Partner.Seen::drop);
        pay(current, "/payments", "lost").send();
        int writes = bank.calls("lost").size();

        assertThat(Stream.of("answered", "lost")
                        .map(key -> pay(released, "/payments", key).send().verdict()))
                .allSatisfy(verdict -> assertThat(verdict).contains("key-reused"));
        assertThat(ChargingPartner.unknownOutcomes(released)).hasSize(1);
        assertThat(bank.calls("answered")).hasSize(1);
        assertThat(bank.calls("lost")).hasSize(writes);
    }

    private static String paid(Gateway gateway, String key) {
        Await.until(
                key + " is answered",
                () -> pay(gateway, "/payments", key).send().status() == 201);
        return pay(gateway, "/payments", key).send().text();
    }

    private Gateway replica() {
        return new Gateway("""
                upstreams:
                  pg:
                    url: %s
                    routes: [{match: POST /payments, idempotency: {partner-dedupes: 24h}}]
                """.formatted(bank.url())).redis(redis.url());
    }
}
