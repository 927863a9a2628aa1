package dev.sluice.headroom;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Partner;
import dev.sluice.testing.PostgresServer;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The probes inside the packaged program, where a native image could lack what they need. */
class ProbeIT {
    @Test
    void theBudgetFollowsEachProbeAndNoPasswordIsShown() throws IOException {
        try (PostgresServer postgres = new PostgresServer();
                Partner prometheus = new Partner(
                        call -> call.reply(200, "{\"data\": {\"resultType\": \"scalar\", \"result\": [0, \"850\"]}}"));
                Gateway gateway = new Gateway("""
                        upstreams:
                          a:
                            url: %1$s
                            headroom: {capacity: 2000/s, load: {postgres: '%2$s'}}
                          b:
                            url: %1$s
                            headroom: {capacity: 2000/s, load: {prometheus: {url: '%1$s', query: load}}}
                        """.formatted(prometheus.url(), postgres.url("monitor")))) {
            gateway.start();
            Await.until(
                    "PostgreSQL is found idle",
                    () -> gateway.metric("sluice_headroom_budget", "upstream=\"a\"") > 1900);
            Await.until("the query is read", () -> gateway.metric("sluice_headroom_budget", "upstream=\"b\"") == 1150);

            postgres.stop();
            Await.until("the budget halves", () -> gateway.metric("sluice_headroom_budget", "upstream=\"a\"") <= 1000);
            assertThat(gateway.metric("sluice_headroom_probe_up", "upstream=\"a\""))
                    .isZero();
            assertThat(gateway.status() + gateway.log())
                    .contains("PostgreSQL cannot be reached")
                    .doesNotContain("p%40ss", "p@ss");
        }
    }
}
