package dev.sluice.transport.outbound;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.CertificateAuthority;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Loops;
import dev.sluice.testing.Partner;
import dev.sluice.testing.Ports;
import dev.sluice.testing.RawCaller;
import dev.sluice.testing.Relay;
import dev.sluice.testing.ServerProcess;
import io.vertx.core.Future;
import io.vertx.core.http.Http2Settings;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.impl.ConnectionBase;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A call is unknown only if the partner may have acted on it. No upstream here allows a retry. */
class UnprocessedCallsIT {
    private static final int REFUSED_STREAM = 7;
    private static final int HTTP_1_1_REQUIRED = 13;
    private static final int ABRUPT_PORT = Ports.free();
    private static final String TOO_LARGE =
            "HTTP/1.1 413 Too Large\r\nContent-Length: 8\r\nConnection: close\r\n\r\ntoo much";

    @AutoClose
    private static final Partner backend = new Partner();

    @AutoClose
    private static Partner http2;

    @AutoClose
    private static Relay distant;

    @AutoClose
    private static ServerProcess nginx;

    @AutoClose
    private static ServerSocket sockets;

    @AutoClose
    private static Gateway gateway;

    private static CertificateAuthority.Identity identity;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        CertificateAuthority authority = new CertificateAuthority(folder);
        identity = authority.issue("partner", "DNS:localhost");
        http2 = new Partner(identity.serverOptions(), call -> {});
        // Longer than a slot may be kept before it is used.
        distant = new Relay(http2.port(), 400);
        sockets = new ServerSocket(Ports.free(), 50, InetAddress.getLoopbackAddress());
        sockets.setSoTimeout(30_000);
        int usual = Ports.free();
        int brief = Ports.free();
        Files.writeString(folder.resolve("nginx.conf"), """
                daemon off;
                master_process off;
                pid nginx.pid;
                events {}
                http {
                  access_log off;
                  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
                  ssl_certificate partner.crt;
                  ssl_certificate_key partner.key;
                  server { listen 127.0.0.1:%d ssl http2; keepalive_requests 100; location / { proxy_pass %3$s; } }
                  server { listen 127.0.0.1:%2$d ssl http2; keepalive_requests 3; location / { proxy_pass %3$s; } }
                }
                """.formatted(usual, brief, backend.url()));
        nginx = new ServerProcess(folder, usual, "nginx", "-p", folder + "/", "-c", "nginx.conf", "-e", "stderr");
        gateway = new Gateway(
                        """
                upstreams:
                  h2: &common
                    url: https://localhost:%d
                    tls: {ca: ca.pem}
                    connect-timeout: 30s
                    retries: 0
                    max-body: 64MiB
                    breaker: {calls: 2}
                    routes: [{match: /pay, idempotency: on}]
                  legacy: *common
                  pinned: {<<: *common, http: 1.1}
                  nginx: {<<: *common, url: 'https://localhost:%d'}
                  nginx-http1: {<<: *common, url: 'https://localhost:%2$d', http: 1.1}
                  nginx-brief: {<<: *common, url: 'https://localhost:%d'}
                  early: {url: 'http://127.0.0.1:%d', retries: 0, max-body: 64MiB}
                  idle: {url: 'http://127.0.0.1:%4$d', retries: 0}
                  abrupt: {<<: *common, url: 'https://localhost:%5$d', breaker: off}
                  distant: {<<: *common, url: 'https://localhost:%6$d', limits: [100/s]}
                """.formatted(http2.port(), usual, brief, sockets.getLocalPort(), ABRUPT_PORT, distant.port()))
                .env("QUARKUS_VERTX_EVENT_LOOPS_POOL_SIZE", "1")
                .file("ca.pem", authority.cert())
                .start();
    }

    @BeforeEach
    void forget() {
        http2.forget();
        backend.forget();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/h2/pay", "/h2/unkeyed", "/distant/pay"})
    void aRefusedStreamIsSentAgain(String path) {
        http2.answer(call -> {
            if (http2.calls().size() <= 3) {
                call.response().reset(REFUSED_STREAM);
            } else {
                call.reply(201, "paid");
            }
        });

        assertThat(pay(path, "refused").send().verdict()).isEqualTo("201");
        assertThat(http2.calls()).hasSize(4);
    }

    @Test
    void aPartnerThatRefusesEveryStreamLeavesTheCallNotSentAndItsKeyFree() {
        http2.answer(call -> call.response().reset(REFUSED_STREAM));
        Http.Reply reply = pay("/h2/pay", "always").send();

        assertThat(reply.verdict()).isEqualTo("502 upstream-unreachable not-sent");
        assertThat(reply.json().getString("detail")).contains("REFUSED_STREAM");
        assertThat(http2.calls()).hasSize(9);

        http2.answer(call -> call.reply(201, "paid"));
        assertThat(pay("/h2/pay", "always").send().verdict()).isEqualTo("201");
    }

    @Test
    void aStreamThatAGoAwayCoversStaysUnknown() {
        http2.answer(call ->
                call.request().connection().goAway(0, call.request().streamId()).close());

        assertThat(pay("/h2/pay", "covered").send().verdict()).isEqualTo("502 upstream-broke unknown");
        assertThat(http2.calls()).hasSize(1);
    }

    @Test
    void usesHttp1OnceThePartnerRequiresIt() {
        http2.answer(UnprocessedCallsIT::requireHttp1);

        assertThat(pay("/legacy/pay", "a").send().verdict()).isEqualTo("201");
        assertThat(pay("/legacy/pay", "b").send().verdict()).isEqualTo("201");
        assertThat(versions()).containsExactly(HttpVersion.HTTP_2, HttpVersion.HTTP_1_1, HttpVersion.HTTP_1_1);
    }

    @Test
    void neverOffersHttp2WhenThePolicySaysSo() {
        http2.answer(UnprocessedCallsIT::requireHttp1);

        assertThat(pay("/pinned/pay", "a").send().verdict()).isEqualTo("201");
        assertThat(versions()).containsExactly(HttpVersion.HTTP_1_1);
    }

    @ParameterizedTest
    @CsvSource({"nginx, 1200", "nginx-brief, 120"})
    void nginxsRoutineGoAwaysLeaveNoPaymentUnknownOrDoubled(String upstream, int payments) throws IOException {
        List<Http.Reply> replies = new ArrayList<>();
        while (replies.size() < payments) {
            int first = replies.size();
            replies.addAll(Http.times(60, i -> pay("/" + upstream + "/pay", "order-" + (first + i))));
        }

        assertThat(Http.tally(replies)).as(nginx.log()).isEqualTo(Map.of("200", (long) payments));
        assertThat(backend.calls().stream().map(call -> call.header("Idempotency-Key")))
                .hasSize(payments)
                .doesNotHaveDuplicates();
        assertThat(gateway.metric("sluice_retries_total", "upstream=\"" + upstream + "\""))
                .isPositive();
    }

    @ParameterizedTest
    @ValueSource(strings = {"nginx", "nginx-http1"})
    void nginxsEarly413ReachesTheCaller(String upstream) {
        for (int i = 0; i < 3; i++) {
            Http.Reply reply = gateway.request("POST", "/" + upstream + "/upload")
                    .body(new byte[20 << 20])
                    .send();

            assertThat(reply.verdict()).isEqualTo("413");
            assertThat(reply.text()).contains("Too Large");
        }
    }

    @Test
    void anEarly413ReachesTheCallerAlthoughThePartnerThenResetsTheConnection() throws IOException {
        for (int i = 0; i < 20; i++) {
            Future<Http.Reply> reply = gateway.request("POST", "/early/upload")
                    .body(new byte[8 << 20])
                    .start();
            try (Socket socket = sockets.accept()) {
                socket.getInputStream().skipNBytes(1 + i * 100_000L);
                socket.getOutputStream().write(TOO_LARGE.getBytes(StandardCharsets.US_ASCII));
                socket.setSoLinger(true, 0);
            }

            assertThat(Await.result(reply).verdict()).isEqualTo("413");
            assertThat(Await.result(reply).text()).isEqualTo("too much");
        }
    }

    @Test
    void anEarly413ReachesTheCallerAlthoughThePartnerThenResetsItsHttp2Connection() {
        HttpServerOptions options = identity.serverOptions()
                .setSoLinger(0)
                .setInitialSettings(new Http2Settings().setInitialWindowSize(16 << 20))
                .setHttp2ConnectionWindowSize(16 << 20);
        HttpServer server = Await.result(Loops.VERTX
                .createHttpServer(options)
                .requestHandler(request -> request.response()
                        .setStatusCode(413)
                        .end("too much")
                        .onComplete(sent -> closeSocket(request.connection())))
                .listen(ABRUPT_PORT, "127.0.0.1"));
        try {
            for (int i = 0; i < 20; i++) {
                assertThat(gateway.request("POST", "/abrupt/upload")
                                .body(new byte[8 << 20])
                                .send()
                                .verdict())
                        .isEqualTo("413");
            }
        } finally {
            Await.result(server.close());
        }
    }

    @Test
    void aPostAvoidsAConnectionNearTheIdleTimeThatThePartnerHasShown() throws Exception {
        try (RawCaller first =
                acceptAndAnswer(gateway.request("POST", "/idle/x").start())) {
            Thread.sleep(1000);
            first.close();
        }
        try (RawCaller second =
                acceptAndAnswer(gateway.request("POST", "/idle/x").start())) {
            Thread.sleep(1500);
            acceptAndAnswer(gateway.request("POST", "/idle/x").start()).close();

            assertThat(second.rest())
                    .as("nothing more was written to the idle connection")
                    .isEmpty();
        }
    }

    private static RawCaller acceptAndAnswer(Future<Http.Reply> reply) throws IOException {

        RawCaller connection = new RawCaller(sockets.accept());
        connection.read();
        connection.write("HTTP/1.1 204 No Content\n\n");
        assertThat(Await.result(reply).status()).isEqualTo(204);
        return connection;
    }

    /** Without a GOAWAY or TLS's close_notify. */
    private static void closeSocket(HttpConnection connection) {
        var unused = ((ConnectionBase) connection)
                .channel()
                .pipeline()
                .firstContext()
                .close();
    }

    private static void requireHttp1(Partner.Seen call) {
        if (call.request().version() == HttpVersion.HTTP_2) {
            call.response().reset(HTTP_1_1_REQUIRED);
        } else {
            call.reply(201, "paid");
        }
    }

    private static List<HttpVersion> versions() {
        return http2.calls().stream().map(call -> call.request().version()).toList();
    }

    private static Http pay(String target, String key) {
        return gateway.request("POST", target).header("Idempotency-Key", key).json("{\"amount\": 1}");
    }
}
