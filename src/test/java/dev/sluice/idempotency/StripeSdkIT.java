package dev.sluice.idempotency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.stripe.StripeClient;
import com.stripe.exception.CardException;
import com.stripe.exception.StripeException;
import com.stripe.model.PaymentIntent;
import com.stripe.net.RequestOptions;
import com.stripe.param.PaymentIntentCreateParams;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Partner;
import dev.sluice.testing.Partner.Seen;
import io.vertx.core.json.JsonObject;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Stripe's own SDK through a single node, against a local stand-in, with nothing changed but its base URL. */
class StripeSdkIT {
    private static final Queue<Consumer<Seen>> MISHAPS = new ConcurrentLinkedQueue<>();
    private static final Map<String, String> INTENTS = new ConcurrentHashMap<>();
    private static final PaymentIntentCreateParams PAYMENT = PaymentIntentCreateParams.builder()
            .setAmount(1000L)
            .setCurrency("krw")
            .putMetadata("order", "주문 1")
            .build();

    private static Partner stripe;
    private static Gateway gateway;

    @BeforeAll
    static void start() {
        stripe = new Partner(call -> {
            String id = call.method().equals("GET")
                    ? "pi_read"
                    : INTENTS.computeIfAbsent(call.header("Idempotency-Key"), key -> "pi_" + UUID.randomUUID());
            Objects.requireNonNullElse(
                            MISHAPS.poll(),
                            (Seen sound) -> sound.reply(
                                    200,
                                    JsonObject.of("id", id, "object", "payment_intent", "amount", 1000)
                                            .encode()))
                    .accept(call);
        });
        gateway = new Gateway("""
                upstreams:
                  stripe:
                    url: %1$s
                    retries: 0
                    routes:
                      - match: POST /v1/**
                        idempotency: {required: true, partner-dedupes: 23h}
                  strict:
                    url: %1$s
                    routes:
                      - match: POST /v1/**
                        idempotency: {required: true}
                """.formatted(stripe.url())).start();
    }

    @AfterAll
    static void stop() {
        gateway.close();
        stripe.close();
    }

    @BeforeEach
    void forget() {
        stripe.forget();
        INTENTS.clear();
    }

    @Test
    void createsAndReads() throws StripeException {
        assertThat(client("stripe").v1().paymentIntents().create(PAYMENT).getAmount())
                .isEqualTo(1000);
        assertThat(stripe.last().header("Authorization")).isEqualTo("Bearer sk_test_practice");
        assertThat(stripe.last().body().toString()).contains("amount=1000", "metadata[order]=%EC%A3%BC%EB%AC%B8+1");

        assertThat(client("stripe").v1().paymentIntents().retrieve("pi_read").getId())
                .isEqualTo("pi_read");
    }

    @Test
    void aRepeatWithTheSameKeyIsReplayed() throws StripeException {
        RequestOptions keyed =
                RequestOptions.builder().setIdempotencyKey("order-1").build();
        PaymentIntent first = client("stripe").v1().paymentIntents().create(PAYMENT, keyed);

        PaymentIntent second = client("stripe").v1().paymentIntents().create(PAYMENT, keyed);

        assertThat(second.getId()).isEqualTo(first.getId());
        assertThat(second.getLastResponse().headers().firstValue("Sluice-Replayed"))
                .contains("true");
        assertThat(stripe.calls()).hasSize(1);
    }

    @Test
    void itsOwnRetriesRecoverALostAnswerAndAServerError() throws StripeException {
        MISHAPS.add(Seen::drop);
        MISHAPS.add(call -> call.reply(500, "{\"error\":{\"type\":\"api_error\"}}"));

        PaymentIntent intent = client("stripe").v1().paymentIntents().create(PAYMENT);

        assertThat(stripe.calls()).hasSize(3);
        assertThat(INTENTS.values()).containsExactly(intent.getId());
    }

    @Test
    void itsOwnRetriesNeverReachAPartnerThatIsNotTrustedToDedupe() {
        MISHAPS.add(Seen::drop);

        assertThatThrownBy(() -> client("strict").v1().paymentIntents().create(PAYMENT))
                .isInstanceOfSatisfying(StripeException.class, failure -> {
                    assertThat(failure.getStatusCode()).isEqualTo(409);
                    assertThat(failure.getMessage()).contains("outcome-unknown");
                });

        assertThat(stripe.calls()).hasSize(1);
    }

    @Test
    void aDeclinedCardIsStillACardException() {
        MISHAPS.add(call -> call.reply(402, "{\"error\":{\"type\":\"card_error\",\"code\":\"card_declined\"}}"));

        assertThatThrownBy(() -> client("stripe").v1().paymentIntents().create(PAYMENT))
                .isInstanceOfSatisfying(
                        CardException.class,
                        failure -> assertThat(failure.getCode()).isEqualTo("card_declined"));
    }

    private static StripeClient client(String upstream) {
        return StripeClient.builder()
                .setApiKey("sk_test_practice")
                .setMaxNetworkRetries(2)
                .setApiBase("http://127.0.0.1:" + gateway.port() + "/" + upstream)
                .build();
    }
}
