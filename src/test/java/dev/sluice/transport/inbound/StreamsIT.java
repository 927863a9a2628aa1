package dev.sluice.transport.inbound;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.core.Clock;
import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.RawCaller;
import dev.sluice.testing.RawPartner;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bodies that are large, slow or cut, and callers that are slow or gone. */
class StreamsIT {
    private static final String PIECE = "x".repeat(1 << 16);
    private static final String CHUNKED = "HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n";

    @AutoClose
    private static final RawPartner partner = new RawPartner();

    @AutoClose
    private static final Gateway gateway = new Gateway("""
            upstreams:
              pg:
                url: %s
                breaker: off
                routes:
                  - match: /hasty
                    timeout: 1s
              scarce:
                url: %1$s
                limits: [2/h]
                concurrency: 1
                max-wait: 1min
            """.formatted(partner.url()))
            .env("SLUICE_MAX_BUFFER", "4MiB")
            .env("SLUICE_CALLER_TIMEOUT", "4s")
            .start();

    @AutoClose
    private RawCaller caller;

    @BeforeEach
    void connect() throws IOException {
        caller = new RawCaller(gateway.port());
    }

    @Test
    void passesEachEventAsItComesAndTellsThePartnerThatTheCallerLeft() throws IOException {
        var stream = new CompletableFuture<RawCaller>();
        var left = new AtomicBoolean();
        partner.answer((request, line) -> {
            stream.complete(line.write(CHUNKED));
            line.rest();
            left.set(true);
        });

        assertThat(get("/pg/events").readTo("\n\n")).startsWith("HTTP/1.1 200");
        for (String event : List.of("one", "two")) {
            stream.join().write("3\n" + event + "\n");
            assertThat(caller.readTo(event)).endsWith(event);
        }
        caller.close();
        Await.until("the partner's connection closes", left::get);
    }

    @Test
    void aPartnerGoesNoFasterThanTheCallerAndIsNotBlamedForIt() throws IOException {
        long size = 1L << 30;
        AtomicLong written = flood(size);

        get("/pg/hasty").readTo("\n\n");
        long[] last = {-1, 0};
        Await.until("the partner has been held up for longer than its timeout", () -> {
            if (written.get() != last[0]) {
                last[0] = written.get();
                last[1] = Clock.SYSTEM.millis();
            }
            return Clock.SYSTEM.millis() - last[1] > 1200;
        });

        assertThat(written.get()).isLessThan(size / 10);
        caller.skip(size - 1);
        assertThat(caller.readTo("x")).isEqualTo("x");
    }

    @Test
    void aCallerThatStopsReadingIsCutOff() throws IOException {
        var cut = new AtomicBoolean();
        partner.answer((request, line) -> {
            try {
                line.write(CHUNKED);
                for (int i = 0; i < 16_384; i++) {
                    line.write("10000\n" + PIECE + "\n");
                }
            } catch (IOException e) {
                cut.set(true);
            }
        });

        get("/pg/x");

        Await.until("the partner is let go", cut::get);
    }

    @Test
    void largeBodiesComeThroughWhole() {
        byte[] body = new byte[3 << 20];
        new Random(1).nextBytes(body);
        for (int i = 0; i < body.length; i++) {
            body[i] |= 0x20;
        }
        partner.answer((request, line) -> line.write(
                "HTTP/1.1 200 OK\nContent-Length: " + body.length + request.substring(request.indexOf("\n\n"))));

        Buffer echo = gateway.request("PUT", "/pg/x").body(body).send().body();

        assertThat(Arrays.mismatch(echo.getBytes(), body)).isEqualTo(-1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {CHUNKED + "4\nhalf\n", "HTTP/1.1 200 OK\nContent-Length: 8\n\nhalf", CHUNKED + "4\nhalf\nzz\n"})
    void aCutAnswerNeverPassesForAWholeOne(String half) {
        partner.answerAndClose(half);

        assertThat(gateway.post("/pg/x", "a").verdict()).isIn("0", "502 upstream-broke unknown");
    }

    @Test
    void anHttp10ClientSeesACutAsAReset() throws IOException {
        partner.answer(CHUNKED + "4\nhalf\n");

        caller.write("GET /pg/hasty HTTP/1.0\n\n");

        assertThatThrownBy(caller::rest).hasMessageContaining("reset");
    }

    @Test
    void aBodyThatStallsIsCut() throws IOException {
        partner.answer(CHUNKED + "4\nhalf\n");

        assertThat(get("/pg/hasty").rest()).endsWith("half\n");
    }

    @Test
    void aRequestThatStallsIsRefused() throws IOException {
        partner.answer("HTTP/1.1 204 No Content\n\n");
        try (RawCaller headless = new RawCaller(gateway.port()).write("GET /pg/x HTTP/1.1\nHo")) {
            caller.write("POST /pg/x HTTP/1.1\nHost: s\nContent-Length: 9\n\nhalf");

            assertThat(caller.rest()).contains("bad-request", "not-sent", "SLUICE_CALLER_TIMEOUT");
            assertThat(headless.rest()).doesNotContain("204");
        }
        assertThat(partner.requests()).isEmpty();
    }

    @Test
    void bodiesInMemoryAreBoundedAndFreedWhenTheirCallerLeaves() throws IOException {
        partner.answer((request, line) -> line.rest());
        String body = "x".repeat(3 << 20);
        caller.write("POST /pg/x HTTP/1.1\nHost: s\nContent-Length: " + body.length() + "\n\n" + body);
        Await.until("the first is at the partner", () -> partner.requests().size() == 1);

        Http.Reply refused = gateway.post("/pg/x", body);
        caller.close();

        assertThat(refused.verdict()).isEqualTo("503 overloaded not-sent");
        assertThat(refused.header("Retry-After")).isEqualTo("1");
        Await.until("the memory is free", () -> gateway.metric("sluice_buffer_bytes") == 0);
    }

    @Test
    void aCallerThatLeavesTheQueueSpendsNoSlot() throws IOException {
        var held = new CompletableFuture<RawCaller>();
        partner.answer((request, line) -> held.complete(line));
        var first = gateway.request("GET", "/scarce/first").start();
        Await.until("the first is at the partner", held::isDone);

        get("/scarce/gone");
        Await.until("the second waits", () -> gateway.metric("sluice_queue_waiting") == 1);
        caller.close();
        Await.until("its place is free", () -> gateway.metric("sluice_queue_waiting") == 0);
        partner.answer("HTTP/1.1 204 No Content\n\n");
        held.join().write("HTTP/1.1 204 No Content\n\n");

        assertThat(Await.result(first).status()).isEqualTo(204);
        assertThat(gateway.get("/scarce/third").status()).isEqualTo(204);
        assertThat(partner.requests()).singleElement().asString().startsWith("GET /third");
    }

    private RawCaller get(String target) throws IOException {
        return caller.write("GET " + target + " HTTP/1.1\nHost: s\n\n");
    }

    private static AtomicLong flood(long size) {
        AtomicLong written = new AtomicLong();
        partner.answer((request, line) -> {
            line.write("HTTP/1.1 200 OK\nContent-Length: " + size + "\n\n");
            while (written.get() < size) {
                line.write(PIECE);
                written.addAndGet(PIECE.length());
            }
        });
        return written;
    }
}
