package dev.sluice.transport.inbound;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.CertificateAuthority;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Loops;
import dev.sluice.testing.Partner;
import dev.sluice.testing.Ports;
import dev.sluice.testing.RawCaller;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.net.PemTrustOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Callers that cannot add a path prefix or a header: by Host, as a proxy, and over TLS. */
class HostRoutingIT {
    private static final int TLS_PORT = Ports.free();

    @AutoClose
    private static final Partner unlisted = new Partner();

    @AutoClose
    private static final Partner partner = new Partner(HostRoutingIT::serve);

    @AutoClose
    private static Gateway gateway;

    private static CertificateAuthority authority;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        authority = new CertificateAuthority(folder);
        CertificateAuthority.Identity identity = authority.issue("first", "DNS:api.pg.test,IP:127.0.0.1");
        gateway = new Gateway("""
                tls: {cert: tls.pem, key: tls.pem}
                callers:
                  checkout: {token: checkout-token}
                  reports: {token: reports-token}
                upstreams:
                  pg:
                    url: %s/base
                    hosts: [api.pg.test, pay_api]
                    headers: {Authorization: Bearer real}
                    rewrite-links: true
                    retries: 0
                    breaker: off
                    max-body: 1KiB
                    refusal:
                      json: {error: {code: "{error}", message: "{message}", id: "{call-id}"}}
                      headers: {Should-Retry: "{retry}"}
                    routes:
                      - {match: /refunds, callers: checkout}
                      - {match: /cached, cache: {ttl: 1h}}
                      - {match: /keyed, idempotency: on}
                      - {match: /scarce, limits: 1/h}
                      - {match: /drop/keyed, idempotency: on}
                      - {match: /drop/deduped, idempotency: {partner-dedupes: 1h}}
                  open:
                    url: %1$s
                    anonymous: true
                    routes: [{match: /refunds, callers: checkout}]
                """.formatted(partner.url()))
                .env("SLUICE_PROXY_TLS_PORT", "" + TLS_PORT)
                .file("tls.pem", identity.cert() + identity.key())
                .file("ca.pem", authority.cert())
                .start();
    }

    @BeforeEach
    void forget() {
        partner.forget();
    }

    @ParameterizedTest
    @CsvSource({
        "/pg/x?a, API.pg.test.:8080, /base/pg/x?a",
        "/x, pay_api, /base/x",
        "http://api.pg.test:81?a, sluice, /base/?a",
        "/pg/x, sluice, /base/x"
    })
    void findsTheUpstream(String target, String host, String seen) {
        assertThat(asCheckout("GET", target, host).send().verdict()).isEqualTo("200");
        assertThat(partner.last().target()).isEqualTo(seen);
    }

    @ParameterizedTest
    @CsvSource({
        "GET http://%s/pg/x, api.pg.test, 400",
        "GET http://api.pg.test@%s/x, api.pg.test, 400",
        "GET /x, %s, 404",
        "CONNECT %s, api.pg.test, 403"
    })
    void connectsNowhereThatThePolicyDoesNotName(String line, String host, int status) throws IOException {
        String request = line + " HTTP/1.1\nHost: " + host + "\nSluice-Token: checkout-token\n\n";
        try (RawCaller caller = new RawCaller(gateway.port())) {
            assertThat(caller.write(request.formatted("127.0.0.1:" + unlisted.port()))
                            .read())
                    .startsWith("HTTP/1.1 " + status);
        }
        assertThat(unlisted.calls()).isEmpty();
        assertThat(partner.calls()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "Authorization, checkout-token",
        "Authorization, PortOne checkout-token",
        "Authorization, Basic Y2hlY2tvdXQtdG9rZW46",
        "Authorization, basic bWU6Y2hlY2tvdXQtdG9rZW4=",
        "Proxy-Authorization, Bearer checkout-token"
    })
    void aTokenStandsInForTheSecretAndNeverReachesThePartner(String header, String value) {
        Http.Reply reply = gateway.request("POST", "/pg/refunds")
                .header(header, value)
                .header("X-Api-Key", "checkout-token")
                .send();

        assertThat(reply.verdict()).isEqualTo("200");
        assertThat(partner.last().headers().getAll("Authorization")).containsExactly("Bearer real");
        assertThat(partner.last().headers().names()).doesNotContain("Proxy-Authorization", "X-Api-Key");
    }

    @ParameterizedTest
    @CsvSource({
        "/pg/x, Authorization, Bearer real, 401",
        "/pg/x, Authorization, Basic !, 401",
        "/pg/x, X-Api-Key, checkout-token, 401",
        "/pg/refunds, Authorization, Bearer reports-token, 403",
        "/open/x, Authorization, Bearer my-own, 200",
        "/open/x, Sluice-Token, wrong, 401",
        "/open/refunds, Accept, */*, 403",
        "/open/refunds, Sluice-Token, checkout-token, 200",
        "/missing/x, Accept, */*, 401"
    })
    void admitsOnlyThoseThatThePolicyAllows(String target, String header, String value, int status) {
        assertThat(gateway.request("GET", target).header(header, value).send().status())
                .isEqualTo(status);
        assertThat(partner.calls()).hasSize(status == 200 ? 1 : 0);
    }

    @ParameterizedTest
    @CsvSource({"GET, /cached", "POST, /keyed"})
    void aStoredAnswersLinksSuitEachCaller(String method, String path) {
        for (String base : List.of("http://api.pg.test", "http://sluice:8080/pg", "http://pay_api:1")) {
            URI url = URI.create(base + path);
            Http.Reply reply = asCheckout(method, url.getPath(), url.getAuthority())
                    .header("Idempotency-Key", "k")
                    .send();

            assertThat(reply.header("Link")).isEqualTo("<" + base + "/next>; rel=next");
        }
        assertThat(partner.calls()).hasSize(1);
    }

    @Test
    void aRefusalHasThePartnersShapeAndKeepsSluicesHeaders() {
        asCheckout("POST", "/scarce", "api.pg.test").send();
        Http.Reply reply = asCheckout("POST", "/scarce", "api.pg.test").send();

        assertThat(reply.verdict()).isEqualTo("429 rate-limited not-sent");
        assertThat(reply.header("Content-Type")).startsWith("application/json");
        assertThat(reply.header("Should-Retry")).isEqualTo("true");
        assertThat(reply.headers().names()).contains("Retry-After", "Date");
        assertThat(reply.json().getJsonObject("error").getMap())
                .containsEntry("code", "rate-limited")
                .containsEntry("id", reply.header("Sluice-Call-Id"));
    }

    @ParameterizedTest
    @CsvSource({"GET, /drop, true", "POST, /drop, false", "POST, /drop/keyed, false", "POST, /drop/deduped, true"})
    void advisesARetryOnlyWhereItIsSafeAndOfUse(String method, String path, String retry) {
        Http.Reply reply = asCheckout(method, path, "api.pg.test")
                .header("Idempotency-Key", path)
                .send();

        assertThat(reply.verdict()).isEqualTo("502 upstream-broke unknown");
        assertThat(reply.header("Should-Retry")).isEqualTo(retry);
    }

    @ParameterizedTest
    @CsvSource({
        "-x http://checkout-token:@127.0.0.1:%1$d https://api.pg.test/x, https://api.pg.test",
        "-x http://me:checkout-token@127.0.0.1:%1$d http://api.pg.test/x, http://api.pg.test",
        "-p -x http://127.0.0.1:%1$d -u checkout-token: http://api.pg.test/x, http://api.pg.test",
        "--proxy-cacert ca.pem -x https://checkout-token:@127.0.0.1:%2$d https://api.pg.test/x, https://api.pg.test",
        "-u checkout-token: https://127.0.0.1:%2$d/pg/x, https://127.0.0.1:%2$d/pg"
    })
    void servesCurl(String arguments, String base) throws IOException {
        assertThat(curl(arguments.formatted(gateway.port(), TLS_PORT)))
                .contains("<" + base.formatted(gateway.port(), TLS_PORT) + "/next>")
                .endsWith("ok");
        assertThat(partner.last().target()).isEqualTo("/base/x");
    }

    @Test
    void streamsAndRefusesOverTls() throws IOException {
        gateway.file("big", "x".repeat(4 << 20));
        String proxy = "-x http://checkout-token:@127.0.0.1:" + gateway.port();

        assertThat(curl(proxy + " https://api.pg.test/large").endsWith("x".repeat(4 << 20)))
                .isTrue();
        assertThat(curl(proxy + " -H Expect: --data-binary @big https://api.pg.test/x"))
                .contains("body-too-large");
    }

    @Test
    void readsBytesThatComeWithTheConnectAndRefusesASecondOne() throws IOException {
        try (RawCaller caller = new RawCaller(gateway.port())) {
            String connect = "CONNECT api.pg.test:80 HTTP/1.0\nProxy-Authorization: checkout-token\n\n";
            caller.write(connect + "GET /x HTTP/1.1\nHost: 127.0.0.1:" + unlisted.port() + "\n\n");

            assertThat(caller.read()).startsWith("HTTP/1.1 200");
            assertThat(caller.read()).endsWith("ok");
            assertThat(caller.write(connect).rest()).startsWith("HTTP/1.1 403");
        }
        assertThat(unlisted.calls()).isEmpty();
    }

    @Test
    void aCertificateIsReplacedUnderLoadWithoutAFailedCall() throws IOException {
        CertificateAuthority.Identity next = authority.issue("second", "DNS:api.pg.test,IP:127.0.0.1");
        HttpClient client = Loops.VERTX.createHttpClient(new HttpClientOptions()
                .setSsl(true)
                .setKeepAlive(false)
                .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(authority.cert()))));
        List<String> results = new ArrayList<>(callFourTimes(client));

        gateway.file("tls.pem", next.cert() + next.key());
        Await.until(
                "the new certificate is served",
                () -> results.addAll(callFourTimes(client)) && results.contains("200 CN=second"));

        assertThat(results).containsOnly("200 CN=first", "200 CN=second");
        assertThat(gateway.metric("sluice_certificate_expiry_timestamp_seconds", "upstream=\"\""))
                .isEqualTo((double)
                        Instant.parse(gateway.status().getJsonObject("tls").getString("certificate-expires"))
                                .getEpochSecond());
        Await.result(client.close());
    }

    private static List<String> callFourTimes(HttpClient client) {
        List<Future<String>> calls = Stream.generate(() -> client.request(
                                HttpMethod.GET, TLS_PORT, "127.0.0.1", "/open/x")
                        .compose(request -> request.send())
                        .map(response -> response.statusCode() + " "
                                + subject(response.request().connection().sslSession()))
                        .otherwise(Throwable::toString))
                .limit(4)
                .toList();
        return calls.stream().map(Await::result).toList();
    }

    private static String subject(SSLSession session) {
        try {
            return session.getPeerPrincipal().getName();
        } catch (SSLPeerUnverifiedException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String curl(String arguments) throws IOException {
        var command = new ProcessBuilder(("curl -q -sSi -m 60 --cacert ca.pem " + arguments).split(" ", -1))
                .directory(gateway.folder().toFile())
                .redirectErrorStream(true);
        // Only the arguments may say which proxy to use.
        command.environment()
                .keySet()
                .removeIf(name -> name.toLowerCase(Locale.ROOT).endsWith("_proxy"));
        return new String(command.start().getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    }

    private static Http asCheckout(String method, String target, String host) {
        return gateway.request(method, target).header("Host", host).header("Authorization", "Bearer checkout-token");
    }

    private static void serve(Partner.Seen call) {
        if (call.target().contains("/drop")) {
            call.drop();
        } else {
            call.response().putHeader("Link", "<" + partner.url() + "/base/next>; rel=next");
            call.reply(200, call.target().endsWith("/large") ? "x".repeat(4 << 20) : "ok");
        }
    }
}
