package dev.sluice.resilience;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Ports;
import dev.sluice.testing.RawCaller;
import dev.sluice.testing.RawPartner;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is sent again, what never is, and when the breaker stops sending at all. */
class RetriesIT {
    private static final String OK = "HTTP/1.1 200 OK\nContent-Length: 2\n\nok";
    private static final String BUSY = "HTTP/1.1 503 Busy\nContent-Length: 4\n\nbusy";

    @AutoClose
    private static final RawPartner partner = new RawPartner();

    @AutoClose
    private static final Gateway gateway = new Gateway("""
            upstreams:
              pg:
                url: %s
                breaker: off
                retries: 2
                routes:
                  - match: /hasty
                    timeout: 300ms
                  - match: /never
                    retries: 0
                  - match: /locked
                    one-at-a-time: lock
                  - match: /keyed
                    idempotency: {required: true}
                  - match: /deduped
                    idempotency: {partner-dedupes: 1h}
              scarce:
                url: %1$s
                limits: [2/h]
                retries: 5
              closing: {url: '%1$s', retries: 0, breaker: off}
              gone:
                url: http://127.0.0.1:%d
              flaky:
                url: %1$s
                retries: 0
                breaker: {calls: 4, failure-ratio: 50%%, open-for: 2s}
                routes:
                  - match: /own
                    breaker: {calls: 2, open-for: 1h}
                  - match: /free
                    breaker: off
            """.formatted(partner.url(), Ports.free())).start();

    @ParameterizedTest
    @CsvSource({
        "GET, /x, 3",
        "HEAD, /x, 3",
        "OPTIONS, /x, 3",
        "POST, /x, 1",
        "PUT, /x, 1",
        "DELETE, /x, 1",
        "PATCH, /x, 1",
        "GET, /never, 1",
        "GET, /locked, 1",
        "GET, /keyed, 1",
        "POST, /keyed, 1",
        "POST, /deduped, 3"
    })
    void repeatsOnlyWhatIsSafe(String method, String path, int attempts) {
        partner.answerAndClose("HTTP/1.1 503 Busy\nConnection: close\nContent-Length: 0\n\n");

        Http.Reply reply = gateway.request(method, "/pg" + path)
                .header("Idempotency-Key", method + path)
                .send();

        assertThat(reply.verdict()).isEqualTo("503");
        assertThat(partner.requests()).hasSize(attempts);
    }

    @Test
    void aReadSurvivesFailuresOfEveryKind() {
        partner.answer((request, line) -> {
            switch (partner.requests().size()) {
                case 1 -> line.close();
                case 2 -> line.write(BUSY);
                default -> line.write(OK);
            }
        });

        assertThat(gateway.get("/pg/x").text()).isEqualTo("ok");
        assertThat(gateway.metric("sluice_retries_total", "upstream=\"pg\"")).isGreaterThanOrEqualTo(2);
    }

    @Test
    void aWriteThatFailsIsSentOnceAndItsOutcomeIsTrue() {
        assertThat(gateway.post("/gone/x", "a").verdict()).isEqualTo("502 upstream-unreachable not-sent");

        partner.answer((request, line) -> line.rest());
        assertThat(gateway.post("/pg/hasty", "a").verdict()).isEqualTo("504 upstream-timeout unknown");
        Await.until("the partner has read it", () -> partner.requests().size() == 1);

        for (String answer : List.of(
                "",
                "HTTP/1.1 200 O",
                "SSH-2.0-OpenSSH\n",
                "HTTP/1.1 101 Switching\n\n",
                "HTTP/1.1 200 OK\nA: " + "x".repeat(200_000) + "\n\n")) {
            partner.answerAndClose(answer);
            assertThat(gateway.post("/pg/x", "a").verdict()).isEqualTo("502 upstream-broke unknown");
            assertThat(partner.requests()).hasSize(1);
        }
    }

    @Test
    void theOutcomeCoversEveryAttempt() throws IOException {
        try (RawPartner dying = new RawPartner();
                Gateway own = new Gateway("upstreams:\n  pg:\n    url: " + dying.url()).start()) {
            dying.answer((request, line) -> {
                dying.close();
                line.close();
            });

            assertThat(own.get("/pg/x").verdict()).isEqualTo("502 upstream-unreachable unknown");
        }
    }

    @Test
    void everyAttemptTakesASlot() {
        partner.answer(BUSY);

        assertThat(gateway.get("/scarce/x").text()).isEqualTo("busy");
        assertThat(gateway.get("/scarce/x").verdict()).isEqualTo("429 rate-limited not-sent");
        assertThat(partner.requests()).hasSize(2);
    }

    @Test
    void aKeptConnectionThatThePartnerClosesNeverFailsAGetNorDoublesAPost() throws IOException {
        Set<RawCaller> used = ConcurrentHashMap.newKeySet();
        partner.answer((request, line) -> {
            if (used.add(line)) {
                line.write(OK);
            } else {
                line.close();
            }
        });
        try (RawCaller caller = new RawCaller(gateway.port())) {
            caller.write("GET /closing/x HTTP/1.1\nHost: s\n\n").read();
            assertThat(caller.write("POST /closing/x HTTP/1.1\nHost: s\n\n").read())
                    .contains("upstream-broke", "Outcome: unknown");
            for (int i = 0; i < 5; i++) {
                assertThat(caller.write("GET /closing/x HTTP/1.1\nHost: s\n\n").read())
                        .endsWith("ok");
            }
        }
        assertThat(partner.requests())
                .filteredOn(request -> request.startsWith("POST"))
                .hasSize(1);
    }

    @Test
    void theBreakerOpensProbesAndCloses() {
        partner.answer("HTTP/1.1 500 Our fault\nContent-Length: 0\n\n");
        assertThat(Http.tally(Http.times(10, i -> gateway.request("GET", "/flaky/x"))))
                .isEqualTo(Map.of("500", 10L));

        partner.answer(BUSY);
        assertThat(List.of(
                        gateway.get("/flaky/x").verdict(),
                        gateway.get("/flaky/x").verdict()))
                .containsOnly("503");
        Http.Reply refused = gateway.get("/flaky/x");
        assertThat(refused.verdict()).isEqualTo("503 circuit-open not-sent");
        assertThat(refused.header("Retry-After")).isIn("1", "2");
        assertThat(partner.requests()).hasSize(2);
        assertThat(gateway.get("/flaky/free").verdict()).isEqualTo("503");

        Await.until("it is half-open", () -> state() == 2);
        assertThat(gateway.get("/flaky/x").verdict()).isEqualTo("503");
        assertThat(gateway.metric("sluice_breaker_openings_total", "upstream=\"flaky\"", "route=\"\""))
                .isEqualTo(2);

        var held = new CompletableFuture<Void>();
        partner.answer((request, line) -> {
            held.join();
            line.write(OK);
        });
        Await.until("it is half-open again", () -> state() == 2);
        var probe = gateway.request("GET", "/flaky/x").start();
        Await.until("the probe is out", () -> partner.requests().size() == 1);
        assertThat(gateway.get("/flaky/x").verdict()).isEqualTo("503 circuit-open not-sent");
        held.complete(null);
        assertThat(Await.result(probe).status()).isEqualTo(200);
        assertThat(state()).isZero();
        assertThat(gateway.log()).contains("breaker is open", "breaker is half-open", "breaker is closed");
    }

    @Test
    void aRoutesOwnBreakerStopsOnlyThatRoute() {
        partner.answer(BUSY);

        Await.until("it opens", () -> gateway.get("/flaky/own").verdict().equals("503 circuit-open not-sent"));

        assertThat(partner.requests()).hasSize(2);
        assertThat(state()).isZero();
        assertThat(gateway.status().encode()).contains("{\"route\":\"/own\",\"state\":\"open\"}");
    }

    private static double state() {
        return gateway.metric("sluice_breaker_state", "upstream=\"flaky\"", "route=\"\"");
    }
}
