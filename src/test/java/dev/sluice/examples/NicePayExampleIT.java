package dev.sluice.examples;

import static dev.sluice.examples.RunningExample.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import io.vertx.core.json.JsonObject;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code examples/nicepay.yaml}. The stand-in answers as NicePay's manual says: any code but 0000 is a failure. */
class NicePayExampleIT {
    @AutoClose
    private static final RunningExample NICEPAY = new RunningExample(
                    "nicepay.yaml", "nicepay", call -> json(call, 200, "{\"resultCode\": \"0000\"}"))
            .start();

    @BeforeEach
    void forget() {
        NICEPAY.partner.forget();
    }

    @Test
    void aRepeatWithANewDateIsReplayedButAnotherAmountIsRefused() {
        pay("order-1", 1000, "10:00");

        assertThat(pay("order-1", 1000, "10:01").header("Sluice-Replayed")).isEqualTo("true");
        assertThat(pay("order-1", 2000, "10:00").header("Sluice-Error")).isEqualTo("key-reused");
        assertThat(NICEPAY.partner.calls()).hasSize(1);
    }

    @Test
    void aPaymentWhoseAnswerIsLostIsCancelled() {
        NICEPAY.failOnce(Partner.Seen::drop);
        NICEPAY.failOnce(call -> json(call, 200, "{\"resultCode\": \"9999\"}"));
        pay("주문-2", 1000, "10:00");
        NICEPAY.awaitNoUnknownOutcome();

        assertThat(pay("주문-2", 1000, "10:01").verdict()).isEqualTo("409 cancelled cancelled");
        assertThat(NICEPAY.partner.calls("/v1/subscribe")).hasSize(1);
        assertThat(NICEPAY.partner.calls("/v1/payments/netcancel"))
                .hasSize(2)
                .allSatisfy(call -> assertThat(call.body().toJsonObject()).isEqualTo(JsonObject.of("orderId", "주문-2")));
        NICEPAY.assertEveryCallCameThroughSluice();
    }

    private static Http.Reply pay(String order, int amount, String time) {
        JsonObject body =
                JsonObject.of("orderId", order, "amount", amount, "goodsName", "Plan", "ediDate", "2030-01-07T" + time);
        return NICEPAY.request("POST", "/v1/subscribe/BIKY1/payments")
                .json(body.encode())
                .send();
    }
}
