package dev.sluice.policy.parse;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.policy.model.Endpoint;
import dev.sluice.policy.model.OutboundProxy;
import dev.sluice.policy.model.Secret;
import dev.sluice.policy.syntax.HostAndPort;
import dev.sluice.testing.CertificateAuthority;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The keys that say how callers reach an upstream, and how Sluice reaches its partner. */
class ConnectionSettingsTest {
    private static Path pkcs12;
    private static Path expired;

    @BeforeAll
    static void issue(@TempDir Path folder) throws IOException {
        CertificateAuthority authority = new CertificateAuthority(folder);
        authority.issue("shop", "DNS:shop");
        authority.issueExpired("old", "DNS:old");
        pkcs12 = authority.pkcs12("shop", "007");
        expired = authority.pkcs12("old", "");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            hosts: "https://api.example"            | no scheme, port, path or *
            hosts: "api.example:443"                | no scheme, port, path or *
            hosts: "*.example"                      | no scheme, port, path or *
            http: 2                                 | 1.1
            proxy: "socks5://me:hunter2@proxy:1080" | an HTTP proxy's URL
            refusal: {json: {a: "{eror}"}}          | known here: {error}
            refusal: {headers: {Sluice-Error: x}}   | belongs to the connection or to Sluice
            routes: [{match: /a, callers: nobody}]  | name it under the top-level 'callers'
            tls: {password: hunter2}                | is the password of a 'pkcs12' file
            tls: {pkcs12: %s, password: hunter2}    | wrong password
            tls: {pkcs12: %s}                       | the file needs a password
            tls: {pkcs12: pom.xml}                  | not PKCS #12
            tls: {pkcs12: %s, cert: a, key: b}      | one or the other
            """)
    void namesTheCauseAndNoSecret(String line, String cause) {
        assertThat(SamplePolicies.errors(policy(line.formatted(pkcs12))))
                .contains(cause)
                .doesNotContain("hunter2");
    }

    @Test
    void twoUpstreamsCannotShareAHost() {
        assertThat(SamplePolicies.errors(
                        policy("hosts: a.example") + "  other: {url: 'http://b', hosts: A.example.}\n"))
                .contains("another upstream has the same host, on line 4");
    }

    @ParameterizedTest
    @CsvSource({"http://me:p%40ss@out_proxy:3128/", "HTTP://me:p@ss@out_proxy:3128"})
    void aProxysPasswordWorksWithOrWithoutEscapes(String url) {
        assertThat(endpoint("proxy: " + url).proxy())
                .isEqualTo(new OutboundProxy(new HostAndPort("out_proxy", 3128), new Secret("Basic bWU6cEBzcw==")));
    }

    @Test
    void aPkcs12PasswordStaysAsTyped() {
        assertThat(endpoint("tls: {pkcs12: " + pkcs12 + ", password: 007}")
                        .tls()
                        .cert())
                .contains("BEGIN CERTIFICATE");
    }

    @Test
    void anExpiredCertificateIsAWarning() {
        assertThat(PolicyReader.parse(policy("tls: {pkcs12: " + expired + "}")).warnings())
                .anyMatch(warning -> warning.contains("the certificate expired at"));
    }

    private static Endpoint endpoint(String line) {
        return PolicyReader.parse(policy(line)).upstreams().get("pg").endpoint();
    }

    private static String policy(String line) {
        return "upstreams:\n  pg:\n    url: https://api.example\n    " + line + "\n";
    }
}
