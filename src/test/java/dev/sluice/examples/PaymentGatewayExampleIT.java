package dev.sluice.examples;

import static dev.sluice.examples.RunningExample.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.examples.SpringPayments.Result;
import dev.sluice.testing.Partner;
import java.net.URI;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.web.client.HttpClientErrorException;

/** {@code examples/payment-gateway.yaml} with Spring's {@code RestClient}. */
class PaymentGatewayExampleIT {
    @AutoClose
    private static final RunningExample PG =
            new RunningExample("payment-gateway.yaml", "pg", PaymentGatewayExampleIT::answer);

    private final SpringPayments spring =
            new SpringPayments("http://127.0.0.1:" + PG.gateway.port(), RunningExample.CALLER_TOKEN);

    @BeforeAll
    static void start() {
        PG.gateway.file("secrets/pg", RunningExample.PARTNER_SECRET).start();
    }

    @BeforeEach
    void forget() {
        PG.partner.forget();
    }

    @Test
    void aPaymentSucceedsAndADeclineIsAnAnswer() throws InterruptedException {
        assertThat(spring.pay("paid", "{}")).isEqualTo(new Result.Answered(201, "{}"));
        PG.failOnce(call -> json(call, 402, "{}"));
        assertThat(spring.pay("declined", "{}")).isEqualTo(new Result.Answered(402, "{}"));
        PG.assertEveryCallCameThroughSluice();
    }

    @Test
    void aRefusalIsSpringsOwnError() {
        assertThat(PG.whilePaused(() -> catchThrowable(
                        () -> spring.pg.get().uri("/v1/orders").retrieve().toBodilessEntity())))
                .isInstanceOf(HttpClientErrorException.TooManyRequests.class)
                .hasMessageContaining(PG.pausedMessage());
    }

    @Test
    void aRepeatAfterALostAnswerLeavesThePaymentPending() throws InterruptedException {
        PG.failOnce(Partner.Seen::drop);

        assertThat(spring.pay("lost", "{}")).isEqualTo(new Result.Pending("outcome-unknown"));
        assertThat(PG.partner.calls()).hasSize(1);
    }

    @Test
    void pagingStaysInsideSluice() {
        String link = spring.pg
                .get()
                .uri("/v1/orders")
                .retrieve()
                .toBodilessEntity()
                .getHeaders()
                .getFirst("Link");
        spring.pg
                .get()
                .uri(URI.create(link.substring(1, link.indexOf('>'))))
                .retrieve()
                .toBodilessEntity();

        assertThat(PG.partner.last().target()).isEqualTo("/v1/orders?page=2");
        PG.assertEveryCallCameThroughSluice();
    }

    private static void answer(Partner.Seen call) {
        call.response().putHeader("Link", "<http://" + call.header("Host") + "/v1/orders?page=2>; rel=\"next\"");
        json(call, call.method().equals("POST") ? 201 : 200, "{}");
    }
}
