package dev.sluice.examples;

import static dev.sluice.examples.RunningExample.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.stripe.StripeClient;
import com.stripe.exception.RateLimitException;
import com.stripe.exception.StripeException;
import com.stripe.model.Customer;
import com.stripe.param.PaymentIntentCreateParams;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code examples/stripe.yaml} with stripe-java and stripe-node. */
class StripeExampleIT {
    /** The stand-in's payments, by account and idempotency key, as Stripe keeps them. */
    private static final Map<String, String> INTENTS = new ConcurrentHashMap<>();

    private static final PaymentIntentCreateParams PAYMENT = PaymentIntentCreateParams.builder()
            .setAmount(1000L)
            .setCurrency("krw")
            .build();

    @AutoClose
    private static final RunningExample STRIPE =
            new RunningExample("stripe.yaml", "stripe", StripeExampleIT::answer).start();

    private final NodeSdk node = new NodeSdk("stripe", STRIPE.gateway);
    private final StripeClient java = connect("http://127.0.0.1:" + STRIPE.gateway.port(), RunningExample.CALLER_TOKEN);

    private static StripeClient connect(String sluiceUrl, String sluiceToken) {
        return StripeClient.builder()
                .setApiBase(sluiceUrl)
                .setApiKey(sluiceToken)
                .setMaxNetworkRetries(2)
                .build();
    }

    @BeforeEach
    void forget() {
        INTENTS.clear();
        STRIPE.partner.forget();
    }

    @Test
    void aPaymentSucceeds() throws StripeException {
        assertThat(List.of(
                        java.v1().paymentIntents().create(PAYMENT).getId(),
                        node.run("create").getString("result")))
                .containsExactlyInAnyOrderElementsOf(INTENTS.values());
        STRIPE.assertEveryCallCameThroughSluice();
    }

    @Test
    void aRefusalIsTheSdksOwnError() {
        String message = STRIPE.pausedMessage();

        assertThat(STRIPE.whilePaused(
                        () -> catchThrowable(() -> java.v1().paymentIntents().create(PAYMENT))))
                .isInstanceOf(RateLimitException.class)
                .hasMessageContaining(message)
                .hasMessageContaining("upstream-paused");
        assertThat(STRIPE.whilePaused(() -> node.run("create")))
                .isEqualTo(JsonObject.of("error", "StripeRateLimitError", "message", message));
        assertThat(STRIPE.partner.calls()).isEmpty();
    }

    @Test
    void theSdksRetriesPayOnce() throws StripeException {
        loseTwoAnswers();
        String byJava = java.v1().paymentIntents().create(PAYMENT).getId();
        loseTwoAnswers();
        String byNode = node.run("create").getString("result");

        assertThat(STRIPE.partner.calls()).hasSize(6);
        assertThat(INTENTS.values()).containsExactlyInAnyOrder(byJava, byNode);
    }

    @Test
    void pagingStaysInsideSluice() throws StripeException {
        assertThat(java.v1().customers().list().autoPagingIterable())
                .extracting(Customer::getId)
                .containsExactly("cus_1", "cus_2");
        assertThat(node.run("list").getJsonArray("result")).containsExactly("cus_1", "cus_2");
        STRIPE.assertEveryCallCameThroughSluice();
    }

    @Test
    void eachAccountHasItsOwnKeys() {
        for (String account : List.of("acct_1", "acct_2", "acct_1")) {
            assertThat(pay("order-1").header("Stripe-Account", account).send().status())
                    .isEqualTo(200);
        }

        assertThat(STRIPE.partner.calls()).hasSize(2);
    }

    @Test
    void aLockTimeoutPausesNothing() {
        STRIPE.failOnce(call -> json(call, 429, "{\"error\": {\"code\": \"lock_timeout\"}}"));

        assertThat(pay("locked").send().verdict()).isEqualTo("429");
        assertThat(pay("locked").header("Sluice-Max-Wait", "1s").send().verdict())
                .isEqualTo("200");
    }

    private static Http pay(String key) {
        return STRIPE.request("POST", "/v1/payment_intents")
                .header("Idempotency-Key", key)
                .body("amount=1000");
    }

    /** Sluice itself retries once, so the second loss makes the SDK retry. */
    private static void loseTwoAnswers() {
        for (int i = 0; i < 2; i++) {
            STRIPE.failOnce(call -> {
                book(call);
                call.drop();
            });
        }
    }

    private static String book(Partner.Seen call) {
        return INTENTS.computeIfAbsent(
                call.header("Stripe-Account") + call.header("Idempotency-Key"), key -> "pi_" + UUID.randomUUID());
    }

    private static void answer(Partner.Seen call) {
        if (call.method().equals("POST")) {
            json(
                    call,
                    200,
                    JsonObject.of("id", book(call), "object", "payment_intent").encode());
        } else {
            boolean first = !call.target().contains("starting_after=cus_1");
            json(call, 200, """
                    {"object": "list", "url": "/v1/customers", "has_more": %s, "data": [{"object": "customer", "id": "%s"}]}
                    """.formatted(first, first ? "cus_1" : "cus_2"));
        }
    }
}
