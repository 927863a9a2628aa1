package dev.sluice.transport.inbound;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.RawCaller;
import dev.sluice.testing.RawPartner;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What crosses the proxy, byte for byte, and what may not. */
class WireIT {
    private static final String EVERY_HIGH_BYTE =
            IntStream.range(128, 256).mapToObj(Character::toString).collect(Collectors.joining());

    @AutoClose
    private static final RawPartner partner = new RawPartner();

    @AutoClose
    private static final Gateway gateway = new Gateway("""
            upstreams:
              pg:
                url: %s/base
                max-body: 1KiB
              keyed:
                url: %1$s
                headers: {Authorization: Basic injected}
                unmatched: refuse
                max-body: 1KiB
                routes:
                  - match: /open
                  - match: POST /pay
                    idempotency: {required: true}
            """.formatted(partner.url())).start();

    @AutoClose
    private RawCaller caller;

    @BeforeEach
    void connect() throws IOException {
        partner.answer("HTTP/1.1 200 OK\nContent-Length: 2\n\nok");
        caller = new RawCaller(gateway.port());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "/",
                "?a",
                "/a%20b?f[x]=1&q=%27",
                "/x?a=1%2B2&b=1+2&c=",
                "/%2F/a%2fb/",
                "//other.example/@x",
                "/a|b/{c}?d=\"^`",
                "/%zz?%",
                "/\u00c7\u00d1?n=\u00ed\u0095\u009c",
                "/a;b=c/..x?../"
            })
    void passesATarget(String target) throws IOException {
        caller.write("GET /pg" + target + " HTTP/1.1\nHost: other.example\n\n").read();

        assertThat(partner.requests()).containsExactly("GET /base" + target + " HTTP/1.1\n" + host() + "\n");
    }

    @Test
    void passesARequestWithoutItsHopByHopHeaders() throws IOException {
        String kept = "x-A: 1\nX-a: 2\nEmpty: \nName: a" + EVERY_HIGH_BYTE
                + "z\ntraceparent: 00-ab-cd-01\nContent-Length: 128\n";
        String ending =
                "Connection: X-Hop\nX-Hop: 1\nTE: trailers\nUpgrade: h2c\nProxy-Authorization: x\nsLUICE-Other: 1\n";

        caller.write("PROPFIND /pg/x HTTP/1.1\nHost: s\n" + ending + kept + "\n" + EVERY_HIGH_BYTE)
                .read();

        assertThat(partner.requests())
                .containsExactly("PROPFIND /base/x HTTP/1.1\n" + host() + kept + "\n" + EVERY_HIGH_BYTE);
    }

    @Test
    void passesAnAnswerWithoutItsHopByHopHeaders() throws IOException {
        String kept =
                "HTTP/1.1 302 D\u00e9plac\u00e9\nLocation: /elsewhere\nSet-Cookie: a=1\nset-cookie: b=2\nContent-Encoding: gzip\nName: a"
                        + EVERY_HIGH_BYTE + "z\nContent-Length: 128\n";
        partner.answer(
                kept + "Keep-Alive: timeout=9\nSluice-Outcome: not-sent\nSluice-Call-Id: theirs\n\n" + EVERY_HIGH_BYTE);

        assertThat(call("GET /pg/x"))
                .matches(Pattern.quote(kept) + "Sluice-Call-Id: [0-9a-f-]+\n\n" + Pattern.quote(EVERY_HIGH_BYTE));
        assertThat(partner.requests()).hasSize(1);
    }

    @Test
    void injectedHeadersReplaceTheCallers() throws IOException {
        caller.write(
                        "GET /keyed/open HTTP/1.1\nHost: s\nauthorization: a\nAUTHORIZATION: b\nConnection: Authorization\n\n")
                .read();

        assertThat(partner.requests())
                .containsExactly("GET /open HTTP/1.1\n" + host() + "Authorization: Basic injected\n\n");
    }

    @Test
    void aChunkedBodyGoesOnWithItsLength() throws IOException {
        caller.write("POST /pg/x HTTP/1.1\nHost: s\nTransfer-Encoding: chunked\n\n2\nab\n1;x=y\nc\n0\nLate: 1\n\n")
                .read();

        assertThat(partner.requests()).containsExactly("POST /base/x HTTP/1.1\n" + host() + "Content-Length: 3\n\nabc");
    }

    @Test
    void aBodyKeepsItsLengthEvenIfConnectionNamesIt() throws IOException {
        caller.write("POST /pg/x HTTP/1.1\nHost: s\nConnection: Content-Length\nContent-Length: 3\n\nabc")
                .read();

        assertThat(partner.requests()).singleElement().asString().endsWith("Content-Length: 3\n\nabc");
    }

    @Test
    void answersExpectContinueItself() throws IOException {
        caller.write("POST /pg/x HTTP/1.1\nHost: s\nExpect: 100-continue\nContent-Length: 3\n\n");

        assertThat(caller.read()).startsWith("HTTP/1.1 100 ");
        assertThat(caller.write("abc").read()).endsWith("ok");
        assertThat(partner.requests())
                .singleElement()
                .asString()
                .doesNotContain("Expect")
                .endsWith("abc");
    }

    @ParameterizedTest
    @CsvSource({"HEAD, 200", "GET, 304"})
    void anAnswerWithoutABodyKeepsItsLength(String method, int status) throws IOException {
        partner.answer("HTTP/1.1 " + status + " Fine\nContent-Length: 10\n\n");

        for (int i = 0; i < 2; i++) {
            caller.write(method + " /pg/x HTTP/1.1\nHost: s\n\n");
            assertThat(caller.readTo("\n\n")).startsWith("HTTP/1.1 " + status).contains("Content-Length: 10\n");
        }
    }

    @Test
    void skipsInterimAnswers() throws IOException {
        partner.answer(
                "HTTP/1.1 100 Continue\n\nHTTP/1.1 103 Early Hints\nLink: </a>\n\nHTTP/1.1 201 Made\nContent-Length: 2\n\nok");

        assertThat(call("POST /pg/x")).startsWith("HTTP/1.1 201 Made").endsWith("ok");
    }

    @Test
    void takesAnAnswerThatEndsWithItsConnection() {
        partner.answerAndClose("HTTP/1.0 200 OK\n\nall of it");

        assertThat(gateway.post("/pg/x", "").text()).isEqualTo("all of it");
    }

    @Test
    void neverGivesOneCallTheRestOfAnothersAnswer() throws IOException {
        partner.answer("HTTP/1.1 200 OK\nContent-Length: 2\n\nokHTTP/1.1 200 OK\nContent-Length: 5\n\nstray");

        assertThat(List.of(call("GET /pg/1"), call("GET /pg/2"))).allMatch(answer -> answer.endsWith("ok"));
    }

    @Test
    void servesAnHttp10Client() throws IOException {
        partner.answer("HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n2\nok\n0\n\n");

        assertThat(caller.write("GET /pg/x HTTP/1.0\n\n").rest())
                .doesNotContain("chunked")
                .endsWith("\n\nok");
    }

    @Test
    void answersPipelinedCallsInOrder() throws IOException {
        partner.answer((request, socket) ->
                socket.write("HTTP/1.1 200 OK\nContent-Length: 3\n\n" + request.substring(request.length() - 3)));

        caller.write(IntStream.range(100, 300)
                .mapToObj(
                        i -> "POST /" + (i % 7 == 0 ? "nope" : "pg") + " HTTP/1.1\nHost: s\nContent-Length: 3\n\n" + i)
                .collect(Collectors.joining()));

        for (int i = 100; i < 300; i++) {
            assertThat(caller.read()).contains(i % 7 == 0 ? "unknown-upstream" : "\n\n" + i);
        }
    }

    static Stream<String> unsound() {
        return Stream.of(
                "GET /pg/a/%2e%2E/b HTTP/1.1\nHost: s\n\n",
                "GET /pg/../keyed/open HTTP/1.1\nHost: s\n\n",
                "GET /pg/a#b HTTP/1.1\nHost: s\n\n",
                "GET http://other.example/pg/x HTTP/1.1\nHost: s\n\n",
                "CONNECT other.example:443 HTTP/1.1\nHost: s\nContent-Length: 1\n\nx",
                "OPTIONS * HTTP/1.1\nHost: s\n\n",
                "TRACE /keyed/open HTTP/1.1\nHost: s\n\n",
                "GET /pg/x HTTP/1.1\n\n",
                "GET /pg/x HTTP/2.0\nHost: s\n\n",
                "PRI * HTTP/2.0\n\nSM\n\n",
                "hello\n\n",
                "GET /pg/a b HTTP/1.1\nHost: s\n\n",
                "GET /pg/x HTTP/1.1\nHost: s\nA b: c\n\n",
                "GET /pg/x HTTP/1.1\nHost: s\nA: b\0c\n\n",
                "GET /pg/x HTTP/1.1\nHost: s\nSluice-Priority: urgent\n\n",
                "GET /pg/x HTTP/1.1\nHost: s\nSluice-Max-Wait: soon\n\n",
                "GET /pg/" + "x".repeat(17_000) + " HTTP/1.1\nHost: s\n\n",
                "GET /pg/x HTTP/1.1\nHost: s\nA: " + "x".repeat(33_000) + "\n\n",
                "POST /pg/x HTTP/1.1\nHost: s\nContent-Length: -1\n\n",
                "POST /pg/x HTTP/1.1\nHost: s\nContent-Length: 1\nContent-Length: 2\n\nab",
                "POST /pg/x HTTP/1.1\nHost: s\nContent-Length: 4\nTransfer-Encoding: chunked\n\n0\n\n",
                "POST /pg/x HTTP/1.1\nHost: s\nTransfer-Encoding: gzip, chunked\n\n0\n\n",
                "POST /pg/x HTTP/1.1\nHost: s\nTransfer-Encoding: chunked\n\nzz\n");
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("unsound")
    void refusesWhatAPartnerCouldMisread(String request) throws IOException {
        assertThat(caller.write(request).read())
                .startsWith("HTTP/1.1 400 ")
                .contains("Sluice-Error: bad-request\n", "Sluice-Outcome: not-sent\n");
        assertThat(partner.requests()).isEmpty();
    }

    @Test
    void refusesALargeBodyBeforeItHasCome() throws IOException {
        caller.write("POST /pg/x HTTP/1.1\nHost: s\nExpect: 100-continue\nContent-Length: 99999999999\n\n");

        assertThat(caller.rest()).startsWith("HTTP/1.1 413 ").contains("Connection: close", "1024 bytes");
    }

    @Test
    void aCallerThatReadsOnlyAfterItsLongUploadStillGetsTheRefusal() throws Exception {
        String piece = "x".repeat(100_000);
        caller.write("POST /pg/x HTTP/1.1\nHost: s\nContent-Length: " + 70 * piece.length() + "\n\n");
        for (int i = 0; i < 70; i++) {
            caller.write(piece);
            Thread.sleep(100);
        }

        assertThat(caller.rest()).startsWith("HTTP/1.1 413 ");
    }

    @Test
    void countsChunksTowardTheLimit() throws IOException {
        caller.write("POST /pg/x HTTP/1.1\nHost: s\nTransfer-Encoding: chunked\n\n" + "1\nx\n".repeat(1025));

        assertThat(caller.read()).contains("body-too-large");
        assertThat(gateway.post("/pg/x", "x".repeat(1024)).status()).isEqualTo(200);
        assertThat(gateway.post("/pg/x", "x".repeat(5 << 20)).verdict()).isEqualTo("413 body-too-large not-sent");
        assertThat(partner.requests()).hasSize(1);
    }

    @Test
    void aRefusalThatHasNotSeenTheKeysRecordSaysUnknown() {
        Http payment = gateway.request("POST", "/keyed/pay").body("x".repeat(2000));

        assertThat(payment.send().verdict()).isEqualTo("413 body-too-large not-sent");
        assertThat(payment.header("Idempotency-Key", "k").send().verdict()).isEqualTo("413 body-too-large unknown");
    }

    @Test
    void explainsARefusalInAProblemDocument() {
        Http.Reply reply = gateway.get("/keyed/other");

        assertThat(reply.verdict()).isEqualTo("404 no-route not-sent");
        assertThat(reply.header("Content-Type")).isEqualTo("application/problem+json");
        assertThat(reply.json().getMap())
                .containsEntry("status", 404)
                .containsEntry("call-id", reply.header("Sluice-Call-Id"))
                .containsKeys("type", "title", "detail", "advice");
        assertThat(gateway.get("/q/metrics").verdict()).isEqualTo("404 unknown-upstream not-sent");
    }

    @Test
    void countsCallsFromAllLoopsAndGivesEachItsOwnId() {
        double before = gateway.metric("sluice_call_duration_seconds_count", "route=\"/open\"");

        List<Http.Reply> replies = Http.times(50, i -> gateway.request("GET", "/keyed/open"));
        gateway.get("/nope");

        assertThat(replies.stream().map(reply -> reply.header("Sluice-Call-Id")).distinct())
                .hasSize(50);
        Await.until(
                "all are counted",
                () -> gateway.metric("sluice_call_duration_seconds_count", "route=\"/open\"") == before + 50
                        && gateway.metric("sluice_queue_wait_seconds_count", "route=\"/open\"") == before + 50
                        && gateway.metric("sluice_calls_total", "upstream=\"keyed\"", "status=\"2xx\"") >= 50
                        && gateway.metric("sluice_refusals_total", "error=\"unknown-upstream\"") >= 1);
    }

    private String call(String methodAndTarget) throws IOException {
        return caller.write(methodAndTarget + " HTTP/1.1\nHost: s\n\n").read();
    }

    private static String host() {
        return "Host: 127.0.0.1:" + partner.port() + "\n";
    }
}
