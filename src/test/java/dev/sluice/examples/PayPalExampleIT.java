package dev.sluice.examples;

import static dev.sluice.examples.RunningExample.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** {@code examples/paypal.yaml}. */
class PayPalExampleIT {
    @AutoClose
    private static final RunningExample PAYPAL =
            new RunningExample("paypal.yaml", "paypal", PayPalExampleIT::answer).start();

    @Test
    void anOrderIsCreatedOnceWithTheTokenThatSluiceGot() {
        assertThat(post("/v2/checkout/orders", "create-1").status()).isEqualTo(201);
        assertThat(post("/v2/checkout/orders", "create-1").header("Sluice-Replayed"))
                .isEqualTo("true");

        assertThat(PAYPAL.partner.calls("/v1/oauth2/token")).hasSize(1);
    }

    @Test
    void aCaptureWhoseAnswerIsLostIsFound() {
        assertThat(post("/v2/checkout/orders/5O1/capture", "capture-1").header("Sluice-Outcome"))
                .isEqualTo("unknown");
        PAYPAL.awaitNoUnknownOutcome();

        Http.Reply repeat = post("/v2/checkout/orders/5O1/capture", "capture-1");

        assertThat(repeat.json().getString("status")).isEqualTo("COMPLETED");
        assertThat(repeat.header("Sluice-Reconciled")).isEqualTo("true");
    }

    @Test
    void noCallerReachesTheTokenEndpoint() {
        assertThat(post("/v1/oauth2/token", "token").verdict()).isEqualTo("404 no-route not-sent");
    }

    private static Http.Reply post(String path, String requestId) {
        return PAYPAL.request("POST", path)
                .header("PayPal-Request-Id", requestId)
                .json("{}")
                .send();
    }

    private static void answer(Partner.Seen call) {
        if (call.target().equals("/v1/oauth2/token")) {
            json(call, 200, "{\"access_token\": \"A21\", \"token_type\": \"Bearer\", \"expires_in\": 32400}");
        } else if (!"Bearer A21".equals(call.header("Authorization"))) {
            json(call, 401, "{\"error\": \"invalid_token\"}");
        } else if (call.target().endsWith("/capture")) {
            call.drop();
        } else if (call.method().equals("POST")) {
            json(call, 201, "{\"id\": \"5O1\", \"status\": \"CREATED\"}");
        } else {
            json(call, 200, "{\"id\": \"5O1\", \"status\": \"COMPLETED\"}");
        }
    }
}
