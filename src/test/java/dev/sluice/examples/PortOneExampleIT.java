package dev.sluice.examples;

import static dev.sluice.examples.RunningExample.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Partner;
import io.vertx.core.json.JsonObject;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** {@code examples/portone.yaml} with PortOne's server SDK. The stand-in's answers have the types of that SDK. */
class PortOneExampleIT {
    private static final Set<String> PAID = ConcurrentHashMap.newKeySet();

    @AutoClose
    private static final RunningExample PORTONE =
            new RunningExample("portone.yaml", "portone", PortOneExampleIT::answer).start();

    private final NodeSdk sdk = new NodeSdk("portone", PORTONE.gateway);

    @Test
    void aPaymentSucceedsAndItsRepeatIsReplayed() {
        assertThat(sdk.run("create", "order-1").getString("result")).isEqualTo("tx-order-1");
        assertThat(sdk.run("create", "order-1").getString("result")).isEqualTo("tx-order-1");

        assertThat(PORTONE.partner.calls("/payments/order-1/")).hasSize(1);
        PORTONE.assertEveryCallCameThroughSluice();
    }

    @Test
    void aRefusalIsTheSdksOwnError() {
        assertThat(PORTONE.whilePaused(() -> sdk.run("create", "refused")))
                .isEqualTo(JsonObject.of("error", "PayWithBillingKeyError", "message", PORTONE.pausedMessage()));
    }

    @Test
    void aRepeatAfterALostAnswerDoesNotPayTwice() {
        PORTONE.failOnce(call -> {
            PAID.add("lost");
            call.drop();
        });

        assertThat(sdk.run("create", "lost").getString("error")).isEqualTo("PayWithBillingKeyError");
        PORTONE.awaitNoUnknownOutcome();
        assertThat(sdk.run("create", "lost").getString("error")).isEqualTo("PayWithBillingKeyError");
        assertThat(PORTONE.gateway.metric("sluice_refusals_total", "error=\"already-executed\""))
                .isOne();
        assertThat(PORTONE.partner.calls("/payments/lost/")).hasSize(1);
    }

    @Test
    void aPaymentThatNeverArrivedCanBeSentAgain() {
        PORTONE.failOnce(Partner.Seen::drop);
        sdk.run("create", "dropped");
        PORTONE.awaitNoUnknownOutcome();

        assertThat(sdk.run("create", "dropped").getString("result")).isEqualTo("tx-dropped");
    }

    @Test
    void pagingStaysInsideSluice() {
        assertThat(sdk.run("list").getJsonArray("result")).containsExactly("page-0", "page-1");
        PORTONE.assertEveryCallCameThroughSluice();
    }

    private static void answer(Partner.Seen call) {
        String[] path = call.request().path().split("/", -1);
        if (path.length == 2) {
            int page = new JsonObject(call.request().getParam("requestBody"))
                    .getJsonObject("page")
                    .getInteger("number");
            json(call, 200, "{\"items\": [{\"id\": \"page-" + page + "\"}]}");
        } else if (call.method().equals("POST")) {
            PAID.add(path[2]);
            json(call, 200, "{\"payment\": {\"pgTxId\": \"tx-" + path[2] + "\"}}");
        } else if (PAID.contains(path[2])) {
            json(call, 200, "{\"status\": \"PAID\"}");
        } else {
            json(call, 404, "{\"type\": \"PAYMENT_NOT_FOUND\"}");
        }
    }
}
