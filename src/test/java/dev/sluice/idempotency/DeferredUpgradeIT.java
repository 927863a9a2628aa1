package dev.sluice.idempotency;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.RedisServer;
import org.junit.jupiter.api.Test;

/** The first release beside a build that defers calls, on one Redis. {@code scripts/upgrade-test} runs this. */
class DeferredUpgradeIT {
    private static final String POLICY = """
            upstreams:
              pg:
                url: %s
                routes:
                  - {name: payouts, match: POST /payouts, idempotency: {partner-dedupes: 1h}%s}
            """;

    @Test
    void theFirstReleaseNeitherSendsNorFreesADeferredCallAndReplaysItsAnswer() {
        try (RedisServer redis = new RedisServer();
                ChargingPartner bank = new ChargingPartner();
                Gateway released = new Gateway(POLICY.formatted(bank.url(), ""))
                        .redis(redis.url())
                        .released();
                Gateway current = new Gateway(POLICY.formatted(bank.url(), ", deferred: on"))
                        .redis(redis.url())
                        .env("SLUICE_REDIS_DEADLINE", "2s")) {
            Gateway.startAll(released, current);
            current.admin("POST", "/admin/upstreams/pg/pause")
                    .json("{\"for\": \"1h\"}")
                    .send();
            Await.until(
                    "the call is stored",
                    () -> ChargingPartner.pay(current, "/payouts", "k")
                                    .header("Prefer", "respond-async")
                                    .send()
                                    .status()
                            == 202);
            current.stop();
            released.admin("POST", "/admin/upstreams/pg/resume").send();

            // The repeat waits for longer than a claim's lease lasts.
            assertThat(ChargingPartner.pay(released, "/payouts", "k").send().header("Sluice-Error"))
                    .isEqualTo("in-progress");
            assertThat(ChargingPartner.unknownOutcomes(released)).isEmpty();
            assertThat(bank.calls("k")).isEmpty();

            current.start();
            bank.awaitCall("k");

            assertThat(ChargingPartner.pay(released, "/payouts", "k").send().header("Sluice-Replayed"))
                    .isEqualTo("true");
            assertThat(bank.calls("k")).hasSize(1);
        }
    }
}
