package dev.sluice.examples;

import static dev.sluice.examples.RunningExample.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import io.vertx.core.json.JsonObject;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** {@code examples/toss-payments.yaml}. The stand-in's codes and statuses are those of Toss's API reference. */
class TossExampleIT {
    /** Each order's status. */
    private static final Map<String, String> ORDERS = new ConcurrentHashMap<>();
    /** Orders whose confirmations get no answer. */
    private static final Set<String> SILENT = ConcurrentHashMap.newKeySet();

    @AutoClose
    private static final RunningExample TOSS =
            new RunningExample("toss-payments.yaml", "toss", TossExampleIT::answer).start();

    @Test
    void aWrongSecretLeavesTheKeyFreeButADeclineIsKept() {
        TOSS.failOnce(call -> json(call, 400, "{\"code\": \"INVALID_API_KEY\"}"));
        TOSS.failOnce(call -> json(call, 403, "{\"code\": \"REJECT_CARD_COMPANY\"}"));

        assertThat(Stream.generate(() -> confirm("declined").status()).limit(3)).containsExactly(400, 403, 403);
        assertThat(confirmations("declined")).isEqualTo(2);
        TOSS.assertEveryCallCameThroughSluice();
    }

    @Test
    void aLostAnswerIsFoundOnceThePaymentIsDone() {
        ORDERS.put("lost", "IN_PROGRESS");
        SILENT.add("lost");
        assertThat(confirm("lost").header("Sluice-Outcome")).isEqualTo("unknown");
        Await.until(
                "Toss has been asked",
                () -> !TOSS.partner.calls("/v1/payments/orders/lost").isEmpty());
        long sent = confirmations("lost");
        ORDERS.put("lost", "DONE");
        TOSS.awaitNoUnknownOutcome();

        Http.Reply repeat = confirm("lost");

        assertThat(repeat.json().getString("status")).isEqualTo("DONE");
        assertThat(repeat.header("Sluice-Reconciled")).isEqualTo("true");
        assertThat(confirmations("lost")).isEqualTo(sent);
    }

    @Test
    void aConfirmationThatNeverArrivedCanBeSentAgain() {
        SILENT.add("dropped");
        confirm("dropped");
        TOSS.awaitNoUnknownOutcome();
        SILENT.remove("dropped");

        Http.Reply repeat = confirm("dropped");

        assertThat(repeat.json().getString("status")).isEqualTo("DONE");
        assertThat(repeat.header("Sluice-Replayed")).isNull();
    }

    @Test
    void aRefundHasAKeyOfItsOwnAtToss() {
        TOSS.failOnce(call -> json(call, 200, "{\"status\": \"CANCELED\"}"));
        TOSS.request("POST", "/v1/payments/pk-1/cancel")
                .header("Idempotency-Key", "pk-1")
                .json("{}")
                .send();

        assertThat(TOSS.partner.calls("/v1/payments/pk-1/cancel"))
                .singleElement()
                .satisfies(call -> assertThat(call.header("Idempotency-Key")).isEqualTo("cancel-pk-1"));
    }

    private static Http.Reply confirm(String order) {
        JsonObject body = JsonObject.of("paymentKey", "pk-" + order, "orderId", order, "amount", 1000);
        return TOSS.request("POST", "/v1/payments/confirm").json(body.encode()).send();
    }

    private static long confirmations(String order) {
        return TOSS.partner.calls("/v1/payments/confirm").stream()
                .filter(call -> call.header("Idempotency-Key").equals("pk-" + order))
                .count();
    }

    private static void answer(Partner.Seen call) {
        boolean confirms = call.method().equals("POST");
        String order = confirms
                ? call.body().toJsonObject().getString("orderId")
                : call.target().substring("/v1/payments/orders/".length());
        if (confirms && SILENT.contains(order)) {
            call.drop();
        } else if (confirms || ORDERS.containsKey(order)) {
            json(
                    call,
                    200,
                    JsonObject.of("orderId", order, "status", ORDERS.computeIfAbsent(order, id -> "DONE"))
                            .encode());
        } else {
            json(call, 404, "{\"code\": \"NOT_FOUND_PAYMENT\"}");
        }
    }
}
