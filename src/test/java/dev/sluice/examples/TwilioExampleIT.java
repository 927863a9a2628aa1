package dev.sluice.examples;

import static dev.sluice.examples.RunningExample.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.CertificateAuthority;
import dev.sluice.testing.Partner;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code examples/twilio.yaml} with Twilio's SDK, which names Twilio's own host and is only given a proxy. */
class TwilioExampleIT {
    private static final String ACCOUNT = "AC" + "0".repeat(32);

    @AutoClose
    private static final RunningExample TWILIO = new RunningExample("twilio.yaml", "twilio", TwilioExampleIT::answer);

    private final NodeSdk sdk = new NodeSdk("twilio", TWILIO.gateway)
            .env("TWILIO_ACCOUNT_SID", ACCOUNT)
            .env(
                    "NODE_EXTRA_CA_CERTS",
                    TWILIO.gateway.folder().resolve("ca/ca.crt").toString());

    @BeforeAll
    static void start() throws IOException {
        CertificateAuthority.Identity identity =
                new CertificateAuthority(TWILIO.gateway.folder().resolve("ca")).issue("proxy", "DNS:api.twilio.com");
        TWILIO.gateway
                .file("secrets/proxy.crt", identity.cert())
                .file("secrets/proxy.key", identity.key())
                .start();
    }

    @BeforeEach
    void forget() {
        TWILIO.partner.forget();
    }

    @Test
    void aMessageIsSent() {
        assertThat(sdk.run("create").getString("result")).isEqualTo("SM1");
        TWILIO.assertEveryCallCameThroughSluice();
    }

    @Test
    void aRefusalIsTheSdksOwnErrorAndItsRetriesSendNothing() {
        assertThat(TWILIO.whilePaused(() -> sdk.run("create")))
                .isEqualTo(JsonObject.of("error", "RestException", "message", TWILIO.pausedMessage()));
        assertThat(TWILIO.partner.calls()).isEmpty();
    }

    @Test
    void aLostAnswerIsNotSentAgain() {
        TWILIO.failOnce(Partner.Seen::drop);

        assertThat(sdk.run("create").getString("error")).isEqualTo("RestException");
        assertThat(TWILIO.partner.calls()).hasSize(1);
    }

    @Test
    void pagingStaysInsideSluice() {
        assertThat(sdk.run("list").getJsonArray("result")).containsExactly("SM1", "SM2");
        TWILIO.assertEveryCallCameThroughSluice();
    }

    private static void answer(Partner.Seen call) {
        if (call.method().equals("POST")) {
            json(call, 201, "{\"sid\": \"SM1\"}");
            return;
        }
        boolean first = !call.target().endsWith("Page=1");
        JsonObject page = JsonObject.of(
                "messages",
                JsonArray.of(JsonObject.of("sid", first ? "SM1" : "SM2")),
                "next_page_uri",
                first ? "/2010-04-01/Accounts/" + ACCOUNT + "/Messages.json?Page=1" : null);
        json(call, 200, page.encode());
    }
}
