package dev.sluice.transport.inbound;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Starting and stopping. */
class DrainIT {
    @AutoClose
    private final Partner partner = new Partner(call -> {
        if (!call.target().equals("/slow")) {
            call.reply(200, "ok");
        }
    });

    @AutoClose
    private final Gateway gateway = new Gateway("upstreams:\n  pg:\n    url: " + partner.url());

    @Test
    void turnsUnreadyAndFinishesWhatIsUnderWay() {
        gateway.start();
        var slow = gateway.request("POST", "/pg/slow").start();
        Await.until("the call is at the partner", () -> partner.calls().size() == 1);

        gateway.terminate();

        Await.until(
                "it is unready",
                () -> gateway.admin("GET", "/q/health/ready").send().status() == 503);
        Await.until("late calls are refused", () -> {
            Http.Reply late = gateway.post("/pg/late", "");
            assertThat(late.verdict()).isIn("200", "503 shutting-down not-sent");
            assertThat(late.header("Connection")).isEqualTo("close");
            return late.status() == 503;
        });
        assertThat(gateway.admin("GET", "/q/health/live").send().status()).isEqualTo(200);
        partner.calls().get(0).reply(200, "paid");
        assertThat(Await.result(slow).text()).isEqualTo("paid");
        assertThat(gateway.awaitExit()).isIn(0, 143);
        assertThat(gateway.log()).contains("Drained").doesNotContain("ERROR", "Exception");
    }

    @Test
    void givesEachCallerItsOutcomeWhenTheDrainTimesOut() {
        gateway.env("SLUICE_DRAIN_TIMEOUT", "500ms").start();
        var slow = gateway.request("POST", "/pg/slow").start();
        Await.until("the call is at the partner", () -> partner.calls().size() == 1);

        gateway.stop();

        assertThat(Await.result(slow).verdict()).isEqualTo("503 shutting-down unknown");
    }

    @Test
    void namesAPortThatIsTaken() {
        gateway.env("SLUICE_PROXY_PORT", "" + partner.port()).launch();

        assertThat(gateway.awaitExit()).isEqualTo(1);
        assertThat(gateway.log())
                .contains("SLUICE_PROXY_PORT", ":" + partner.port())
                .doesNotContain("\tat ");
    }
}
