package dev.sluice.transport.outbound;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.CertificateAuthority;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import dev.sluice.testing.Ports;
import dev.sluice.testing.ServerProcess;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.json.JsonObject;
import io.vertx.core.net.PemTrustOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Partners that need an outbound proxy, a PKCS #12 certificate, or a host name with an underscore. */
class PartnerAccessIT {
    @AutoClose
    private static final Partner plain = new Partner();

    @AutoClose
    private static Partner mutual;

    @AutoClose
    private static Partner expired;

    @AutoClose
    private static ServerProcess tinyproxy;

    @AutoClose
    private static Gateway gateway;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        CertificateAuthority authority = new CertificateAuthority(folder);
        mutual = new Partner(
                authority
                        .issue("partner", "DNS:localhost,IP:127.0.0.1,DNS:pay_api")
                        .serverOptions()
                        .setClientAuth(ClientAuth.REQUIRED)
                        .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(authority.cert()))),
                call -> call.reply(200, "ok"));
        expired = new Partner(
                authority.issueExpired("old", "DNS:localhost").serverOptions(), call -> call.reply(200, "ok"));
        authority.issue("shop", "DNS:shop");
        authority.issueExpired("lapsed", "DNS:lapsed");
        int proxy = Ports.free();
        int closed = Ports.free();
        Files.writeString(folder.resolve("tinyproxy.conf"), """
                Listen 127.0.0.1
                Port %d
                LogLevel Connect
                BasicAuth shop proxy-secret
                ConnectPort %d
                ConnectPort %d
                ConnectPort %d
                """.formatted(proxy, mutual.port(), plain.port(), closed));
        tinyproxy = new ServerProcess(folder, proxy, "tinyproxy", "-d", "-c", "tinyproxy.conf");
        Path hosts = Files.writeString(folder.resolve("hosts"), "127.0.0.1 localhost pay_api other_api\n");
        gateway = new Gateway("""
                upstreams:
                  direct: &direct
                    url: https://127.0.0.1:%d
                    tls: {ca: ca.pem, pkcs12: %s, password: p12-secret}
                    connect-timeout: 30s
                    retries: 0
                  proxied: &proxied {<<: *direct, proxy: 'http://shop:proxy%%2Dsecret@127.0.0.1:%d'}
                  proxied-http: {url: '%s', proxy: 'http://shop:proxy-secret@127.0.0.1:%3$d'}
                  no-login: {<<: *direct, proxy: 'http://127.0.0.1:%3$d'}
                  wrong-login: {<<: *direct, proxy: 'http://shop:wrong-secret@127.0.0.1:%3$d'}
                  proxy-down: {<<: *direct, proxy: 'http://127.0.0.1:%d'}
                  partner-down: {<<: *proxied, url: 'https://127.0.0.1:%5$d'}
                  port-denied: {<<: *proxied, url: 'https://127.0.0.1:%d'}
                  partner-expired: {<<: *direct, url: 'https://localhost:%6$d'}
                  client-expired: {<<: *direct, tls: {ca: ca.pem, pkcs12: %s, password: p12-secret}}
                  underscore: {<<: *direct, url: 'https://pay_api:%1$d'}
                  underscore-http: {url: 'http://pay_api:%d'}
                  underscore-other: {<<: *direct, url: 'https://other_api:%1$d'}
                """.formatted(
                                mutual.port(),
                                authority.pkcs12("shop", "p12-secret"),
                                proxy,
                                plain.url(),
                                closed,
                                expired.port(),
                                authority.pkcs12("lapsed", "p12-secret"),
                                plain.port()))
                .env("QUARKUS_VERTX_RESOLVER_HOSTS_PATH", hosts.toString())
                .file("ca.pem", authority.cert())
                .start();
    }

    @BeforeEach
    void forget() {
        mutual.forget();
    }

    @ParameterizedTest
    @ValueSource(strings = {"direct", "proxied", "underscore"})
    void showsThePkcs12Certificate(String upstream) throws IOException {
        assertThat(gateway.post("/" + upstream + "/x", "a").verdict()).isEqualTo("200");
        assertThat(mutual.last().request().sslSession().getPeerPrincipal().getName())
                .isEqualTo("CN=shop");
    }

    @Test
    void reachesAPlainPartnerByConnectTooAndKeepsTheProxysPasswordFromIt() {
        assertThat(gateway.post("/proxied-http/x", "a").verdict()).isEqualTo("200");

        assertThat(plain.last().headers().names()).containsOnly("Host", "content-length");
        Await.until("the proxy logs it", () -> tinyproxy.log().contains("CONNECT 127.0.0.1:" + plain.port()));
    }

    @Test
    void sendsAHostWithAnUnderscore() {
        assertThat(gateway.get("/underscore-http/x").verdict()).isEqualTo("200");
        assertThat(plain.last().header("Host")).isEqualTo("pay_api:" + plain.port());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            no-login         | with 407: it needs authentication
            wrong-login      | did not accept the user and password
            proxy-down       | proxy refused or closed the connection
            partner-down     | could not reach the partner
            port-denied      | with 403: it does not allow this tunnel
            partner-expired  | its certificate has expired
            underscore-other | No subject alternative DNS name matching other_api
            """)
    void aFailureBeforeTheWriteIsNotSentAndNamesItsCause(String upstream, String cause) {
        Http.Reply reply = gateway.post("/" + upstream + "/x", "a");

        assertThat(reply.verdict()).isEqualTo("502 upstream-unreachable not-sent");
        assertThat(reply.json().getString("message")).contains(cause);
        assertThat(mutual.calls()).isEmpty();
        assertThat(reply.text() + gateway.log() + gateway.status() + gateway.metrics())
                .doesNotContain("-secret");
    }

    @Test
    void namesAnExpiredClientCertificate() {
        Http.Reply reply = gateway.post("/client-expired/x", "a");

        assertThat(reply.status()).isEqualTo(502);
        assertThat(reply.json().getString("message")).contains("client certificate in the upstream's tls expired at");
        assertThat(gateway.status().getJsonArray("findings").encode())
                .contains("client certificate of client-expired expired at");
        assertThat(gateway.metric("sluice_certificate_expiry_timestamp_seconds", "upstream=\"client-expired\""))
                .isBetween(1.0, (double) Instant.now().getEpochSecond());
    }

    @Test
    void theStatusSaysHowAPartnerIsReached() {
        gateway.get("/proxied/x");
        JsonObject connection = gateway.status()
                .getJsonObject("upstreams")
                .getJsonObject("proxied")
                .getJsonObject("connection");

        assertThat(connection.getString("protocol")).isEqualTo("HTTP/2");
        assertThat(connection.getString("proxy")).matches("127.0.0.1:\\d+");
    }
}
