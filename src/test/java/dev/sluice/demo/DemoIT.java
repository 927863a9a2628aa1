package dev.sluice.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DemoIT {
    @AutoClose
    private final Gateway demo = new Gateway("not a policy, and not the demo's concern").arguments("demo");

    @Test
    void showsABurstALostAnswerAndABatchThenStaysUpWithTraffic() {
        demo.start();
        Await.until("the demo has had its say", () -> demo.log().contains("Ctrl-C"));

        assertThat(demo.log())
                .containsPattern("directly +\\d+ served, +[1-9]\\d* banned in")
                .containsPattern("through Sluice +150 served, +0 banned in")
                .containsPattern("its repeat +200 after .* charges: 1")
                .containsPattern("the calls +20 accepted with 202 in")
                .containsPattern("their results +20 paid after .* payouts at the partner: 20\\R")
                .contains("curl -i -H 'Sluice-Token: demo-you' http://127.0.0.1:" + demo.port()
                        + "/demo-pg/v1/cards/424242")
                .contains("http://127.0.0.1:" + demo.adminPort() + "/console");
        assertThat(demo.request("GET", "/demo-pg/v1/cards/424242")
                        .header("Sluice-Token", "demo-you")
                        .send()
                        .status())
                .isEqualTo(200);
        Http payment = demo.request("POST", "/demo-pg/v1/payments")
                .header("Sluice-Token", "demo-you")
                .header("Idempotency-Key", "my-order")
                .body("amount=100");
        assertThat(payment.send().status()).isEqualTo(200);
        assertThat(payment.send().header("Sluice-Replayed")).isEqualTo("true");
        Http payout = demo.request("POST", "/demo-pg/v1/payouts")
                .header("Sluice-Token", "demo-you")
                .header("Idempotency-Key", "my-payout")
                .header("Prefer", "respond-async")
                .body("amount=100");
        assertThat(payout.send().status()).isEqualTo(202);
        Await.until("the payout has its result", () -> payout.send().status() == 200);
        for (String caller : List.of("checkout", "reports", "storefront", "settlement")) {
            Await.until(caller + " calls", () -> demo.metric("sluice_calls_total", caller, "2xx") > 0);
        }
        Await.until(
                "a payment stays unknown",
                () -> demo.admin("GET", "/admin/upstreams/demo-pg/unknown-outcomes")
                        .send()
                        .text()
                        .contains(PracticePartner.LOST_ANSWER_ORDER));
        assertThat(demo.metric("sluice_pauses_total")).isZero();

        Path policy = Path.of(demo.log().replaceAll("(?s).*Policy: +(\\S+).*", "$1"));
        assertThat(policy).exists();
        demo.stop();
        assertThat(policy).doesNotExist();
        assertThat(demo.log()).doesNotContain("ERROR", "Exception");
    }
}
