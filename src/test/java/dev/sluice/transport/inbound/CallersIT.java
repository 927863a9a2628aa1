package dev.sluice.transport.inbound;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import dev.sluice.testing.Ports;
import dev.sluice.testing.RawCaller;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Who may call, and how secrets change and stay secret. */
class CallersIT {
    @AutoClose
    private static final Partner partner = new Partner();

    @AutoClose
    private static final Gateway gateway = new Gateway("""
            callers:
              checkout:
                token: ['${CHECKOUT_TOKEN}', second-MARK]
                upstreams: [pg, gone]
              rotating:
                token: ${file:secrets/token}
            upstreams:
              pg:
                url: %s
                headers: {Authorization: 'Basic ${file:secrets/pg}'}
                timeout: 5s
                routes:
                  - match: /hang/{id}
                    timeout: 100ms
              other:
                url: %1$s
              gone:
                url: http://127.0.0.1:%d/MARK
            """.formatted(partner.url(), Ports.free()))
            .env("CHECKOUT_TOKEN", "first-MARK")
            .file("secrets/token", "old-MARK\n")
            .file("secrets/pg", "old-MARK\n")
            .start();

    @BeforeEach
    void reset() {
        partner.answer(call -> call.reply(200, "ok"));
    }

    @ParameterizedTest
    @CsvSource({
        "first-MARK, /pg/x, 200",
        "second-MARK, /pg/x, 200",
        "first-MARK, /other/x, 403 forbidden not-sent",
        "first-MARK, /nope/x, 404 unknown-upstream not-sent",
        "first-MAR, /pg/x, 401 unknown-caller not-sent",
        "FIRST-MARK, /pg/x, 401 unknown-caller not-sent",
        "'', /pg/x, 401 unknown-caller not-sent",
        "stranger, /nope/x, 401 unknown-caller not-sent"
    })
    void aTokenOpensItsCallersUpstreams(String token, String target, String verdict) {
        partner.forget();

        assertThat(as(token, target).send().verdict()).isEqualTo(verdict);
        assertThat(partner.calls())
                .hasSize(verdict.equals("200") ? 1 : 0)
                .allMatch(call -> call.header("Sluice-Token") == null);
    }

    @Test
    void aCallNeedsExactlyOneToken() {
        assertThat(gateway.get("/pg/x").status()).isEqualTo(401);
        assertThat(as("first-MARK", "/pg/x")
                        .header("Sluice-Token", "second-MARK")
                        .send()
                        .status())
                .isEqualTo(401);
    }

    @Test
    void aTokenIsRotatedThroughItsFile() {
        assertThat(as("old-MARK", "/other/x").send().status()).isEqualTo(200);

        gateway.file("secrets/token", "new-MARK\r\n");

        Await.until(
                "the new token works", () -> as("new-MARK", "/other/x").send().status() == 200);
        assertThat(as("old-MARK", "/other/x").send().status()).isEqualTo(401);
        assertThat(gateway.metric("sluice_calls_total", "caller=\"rotating\"")).isPositive();
    }

    @Test
    void aPartnersSecretIsRotatedOnTheSameConnectionWithoutAFailedCall() throws IOException {
        String request = "POST /pg/x HTTP/1.1\nHost: s\nSluice-Token: first-MARK\n\n";
        try (RawCaller caller = new RawCaller(gateway.port())) {
            caller.write(request).read();
            Partner.Seen before = partner.last();

            gateway.file("secrets/pg", "new-MARK\n");
            Await.until("the partner gets the new secret", () -> {
                assertThat(caller.write(request).read()).startsWith("HTTP/1.1 200");
                return partner.last().header("Authorization").equals("Basic new-MARK");
            });

            assertThat(before.header("Authorization")).isEqualTo("Basic old-MARK");
            assertThat(partner.last().request().connection())
                    .isSameAs(before.request().connection());
        }
    }

    @Test
    void noSecretPathQueryOrBodyReachesAnyOutput() {
        partner.answer(call -> {
            if (call.target().startsWith("/drop")) {
                call.drop();
            }
        });

        List<Http.Reply> refusals = Http.all(Stream.of(
                        as("first-MARK", "/pg/hang/MARK?MARK"),
                        as("first-MARK", "/pg/drop/MARK?MARK"),
                        as("first-MARK", "/gone/MARK?MARK"),
                        as("first-MARK", "/MARK/MARK"),
                        as("first-MARK", "/pg/MARK/../MARK"),
                        as("first-MARK", "/pg/MARK").header("Sluice-Max-Wait", "MARK"),
                        as("wrong-MARK", "/pg/MARK"))
                .map(request -> request.header("Cookie", "MARK").body("MARK").start())
                .toList());

        assertThat(refusals).allSatisfy(reply -> {
            assertThat(reply.header("Sluice-Error")).isNotNull();
            assertThat(reply.text() + reply.headers()).doesNotContain("MARK");
        });
        assertThat(gateway.log() + gateway.metrics() + gateway.status()).doesNotContain("MARK");
    }

    private static Http as(String token, String target) {
        return gateway.request("POST", target).header("Sluice-Token", token);
    }
}
