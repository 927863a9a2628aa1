package dev.sluice.transport.outbound;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.CertificateAuthority;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import dev.sluice.testing.Ports;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** HTTPS, HTTP/2, private authorities and client certificates. */
class TlsIT {
    @AutoClose
    private static Partner modern;

    @AutoClose
    private static Partner mutual;

    @AutoClose
    private static Partner plain;

    @AutoClose
    private static ServerSocket mute;

    @AutoClose
    private static Gateway gateway;

    private static CertificateAuthority authority;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        authority = new CertificateAuthority(folder.resolve("ours"));
        CertificateAuthority.Identity server = authority.issue("partner", "DNS:localhost");
        CertificateAuthority.Identity client = authority.issue("first", "DNS:first");
        HttpServerOptions tls = new HttpServerOptions()
                .setSsl(true)
                .setKeyCertOptions(new PemKeyCertOptions()
                        .setCertValue(Buffer.buffer(server.cert()))
                        .setKeyValue(Buffer.buffer(server.key())));
        modern = new Partner(new HttpServerOptions(tls).setUseAlpn(true), TlsIT::serve);
        mutual = new Partner(
                new HttpServerOptions(tls)
                        .setClientAuth(ClientAuth.REQUIRED)
                        .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(authority.cert()))),
                TlsIT::serve);
        plain = new Partner();
        mute = new ServerSocket(Ports.free(), 10, InetAddress.getLoopbackAddress());
        gateway = new Gateway("""
                upstreams:
                  h2:
                    url: https://localhost:%d/base
                    connect-timeout: 30s
                    tls: {ca: ca.pem}
                    breaker: off
                    routes: [{match: /hang, timeout: 300ms}]
                  burst: {url: 'https://localhost:%1$d/base', connect-timeout: 30s, tls: {ca: ca.pem}}
                  public-trust: {url: 'https://localhost:%1$d', connect-timeout: 30s}
                  other-ca: {url: 'https://localhost:%1$d', connect-timeout: 30s, tls: {ca: other.pem}}
                  other-name: {url: 'https://127.0.0.1:%1$d', connect-timeout: 30s, tls: {ca: ca.pem}}
                  mutual: {url: 'https://localhost:%d', connect-timeout: 30s, tls: {ca: ca.pem, cert: me.pem, key: me.key}}
                  anonymous: {url: 'https://localhost:%2$d', connect-timeout: 30s, tls: {ca: ca.pem}}
                  plain: {url: 'https://localhost:%d', connect-timeout: 1s, retries: 0}
                  mute: {url: 'https://localhost:%d', connect-timeout: 300ms}
                """.formatted(modern.port(), mutual.port(), plain.port(), mute.getLocalPort()))
                .file("ca.pem", authority.cert())
                .file("other.pem", new CertificateAuthority(folder.resolve("other")).cert())
                .file("me.pem", client.cert())
                .file("me.key", client.key())
                .start();
    }

    @BeforeEach
    void forget() {
        modern.forget();
        mutual.forget();
    }

    @Test
    void speaksHttp2ToAPartnerThatOffersIt() {
        Http.Reply reply = gateway.request("POST", "/h2/a%2Fb|c?q=%C7+[1]")
                .header("X-A", "1")
                .header("X-A", "\u00e9")
                .body("abc")
                .send();

        Partner.Seen seen = modern.last();
        assertThat(seen.request().version()).isEqualTo(HttpVersion.HTTP_2);
        assertThat(seen.request().scheme()).isEqualTo("https");
        assertThat(seen.request().authority().toString()).isEqualTo("localhost:" + modern.port());
        assertThat(seen.target()).isEqualTo("/base/a%2Fb|c?q=%C7+[1]");
        assertThat(seen.headers().names())
                .filteredOn(name -> !name.startsWith(":"))
                .containsOnly("x-a", "content-length");
        assertThat(seen.headers().getAll("x-a")).containsExactly("1", "\u00e9");
        assertThat(reply.text()).isEqualTo("abc");
        assertThat(reply.headers().getAll("Set-Cookie")).containsExactly("a=1", "b=2");
        assertThat(reply.headers().names()).containsOnly("set-cookie", "content-length", "Sluice-Call-Id");
    }

    @Test
    void http2KeepsACookieAndAHeadsLength() {
        Http.Reply reply =
                gateway.request("HEAD", "/h2/head").header("Cookie", "a=1;b=2").send();

        assertThat(reply.header("Content-Length")).isEqualTo("10");
        assertThat(modern.last().headers().getAll("cookie")).containsExactly("a=1;b=2");
    }

    @Test
    void carriesManyCallsAndLargeBodiesOverHttp2() {
        List<String> bodies = IntStream.range(0, 300)
                .mapToObj(i -> ("" + i).repeat(i % 50 == 0 ? 1 << 20 : 1))
                .toList();

        List<Http.Reply> replies =
                Http.times(bodies.size(), i -> gateway.request("POST", "/h2/x").body(bodies.get(i)));

        assertThat(Http.tally(replies)).isEqualTo(Map.of("200", 300L));
        assertThat(replies.stream().map(Http.Reply::text).toList().equals(bodies))
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "/reset, 502 upstream-broke unknown",
        "/drop, 502 upstream-broke unknown",
        "/hang, 504 upstream-timeout unknown",
        "/cut, 0"
    })
    void failsOverHttp2AsOverHttp1(String path, String verdict) {
        assertThat(gateway.post("/h2/x", "a").status()).isEqualTo(200);

        assertThat(gateway.post("/h2" + path, "a").verdict()).isEqualTo(verdict);

        assertThat(gateway.get("/h2/x").status()).isEqualTo(200);
        assertThat(modern.calls("/base" + path)).hasSize(1);
    }

    @Test
    void aBurstSharesItsNewHttp2Connections() {
        assertThat(gateway.get("/burst/bye").status()).isEqualTo(200);
        modern.forget();

        assertThat(Http.tally(Http.times(80, i -> gateway.request("GET", "/burst/x"))))
                .isEqualTo(Map.of("200", 80L));

        assertThat(modern.calls().stream()
                        .map(call -> call.request().connection())
                        .distinct()
                        .count())
                .isLessThanOrEqualTo(2);
    }

    @Test
    void movesOnWhenThePartnerSaysGoAway() {
        for (int i = 0; i < 5; i++) {
            assertThat(gateway.post("/h2/bye", "a").text()).isEqualTo("bye");
        }
        assertThat(modern.calls()).hasSize(5);
    }

    @ParameterizedTest
    @CsvSource({
        "public-trust, TLS",
        "other-ca, TLS",
        "other-name, subject alternative names",
        "mute, connect-timeout",
        "plain, partner"
    })
    void sendsNothingToAPartnerThatItCannotVerify(String upstream, String cause) {
        Http.Reply reply = gateway.post("/" + upstream + "/x", "a");

        assertThat(reply.verdict()).isEqualTo("502 upstream-unreachable not-sent");
        assertThat(reply.json().getString("detail")).contains(cause);
        assertThat(modern.calls()).isEmpty();
    }

    @Test
    void showsItsCertificateAndRotatesIt() throws IOException {
        assertThat(gateway.post("/anonymous/x", "a").status()).isEqualTo(502);
        assertThat(mutual.calls()).isEmpty();
        assertThat(whoAmI()).isEqualTo("CN=first");

        CertificateAuthority.Identity next = authority.issue("second", "DNS:second");
        gateway.file("me.pem", next.cert()).file("me.key", next.key());

        Await.until("the new certificate is shown", () -> whoAmI().equals("CN=second"));
    }

    private static String whoAmI() throws SSLPeerUnverifiedException {
        assertThat(gateway.post("/mutual/x", "a").verdict()).isEqualTo("200");
        return mutual.last().request().sslSession().getPeerPrincipal().getName();
    }

    private static void serve(Partner.Seen call) {
        switch (call.target()) {
            case "/base/reset" -> call.response().reset(2);
            case "/base/drop" -> call.drop();
            case "/base/hang" -> {}
            case "/base/head" ->
                call.response().putHeader("content-length", "10").end();
            case "/base/cut" -> {
                call.response().setChunked(true).write("half");
                call.after(500, () -> call.response().reset(2));
            }
            case "/base/bye" -> {
                call.request().connection().goAway(0);
                call.reply(200, "bye");
            }
            default -> {
                call.response().headers().add("set-cookie", "a=1").add("set-cookie", "b=2");
                call.response().end(call.body());
            }
        }
    }
}
