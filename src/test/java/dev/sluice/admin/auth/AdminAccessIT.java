package dev.sluice.admin.auth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.admin.OpenApiFile;
import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Who may use the admin port, with and without {@code SLUICE_ADMIN_TOKEN}. */
class AdminAccessIT {
    private static final String TOKEN = "marker-admin-token";
    private static final String POLICY = "upstreams: {pg: {url: 'http://127.0.0.1:%d'}}";

    @AutoClose
    private static Partner partner;

    @AutoClose
    private static Gateway open;

    @AutoClose
    private static Gateway guarded;

    @BeforeAll
    static void start() {
        partner = new Partner();
        open = new Gateway(POLICY.formatted(partner.port()));
        guarded = new Gateway(POLICY.formatted(partner.port())).env("SLUICE_ADMIN_TOKEN", TOKEN + "\n");
        guarded.launch();
        open.start();
        Await.until(
                "the guarded one is ready",
                () -> bare("GET", "/q/health/ready").send().status() == 200);
    }

    @ParameterizedTest
    @CsvSource({
        "GET, /admin/status",
        "GET, /admin/overview",
        "GET, /admin/usage",
        "GET, /admin/events",
        "POST, /admin/login-links",
        "POST, /admin/upstreams/pg/pause",
        "POST, /admin/upstreams/pg/purge",
        "GET, /admin/upstreams/pg/unknown-outcomes",
        "DELETE, /admin/replicas/x",
        "GET, //admin/status",
        "GET, /%61dmin/status",
        "GET, /admin;x/status",
        "GET, /q/../admin/status",
        "GET, /q/%2e%2e/admin/status",
        "GET, /console/../admin/status"
    })
    void needsTheTokenHoweverThePathIsSpelled(String method, String path) {
        Http.Reply reply = bare(method, path).send();

        assertThat(reply.status()).isEqualTo(401);
        assertThat(reply.header("WWW-Authenticate")).isEqualTo("Bearer");
        assertThat(reply.header("Content-Type")).isEqualTo("application/problem+json");
    }

    @ParameterizedTest
    @CsvSource({
        "Bearer marker-admin-token, 200",
        "bearer  marker-admin-token, 200",
        "Bearer marker-admin-toke, 401",
        "Bearer marker-admin-token2, 401",
        "Bearer, 401",
        "marker-admin-token, 401",
        "Basic marker-admin-token, 401"
    })
    void takesOnlyTheWholeToken(String authorization, int status) {
        Http.Reply reply = bare("GET", "/admin/status")
                .header("Authorization", authorization)
                .send();

        assertThat(reply.status()).isEqualTo(status);
        assertThat(reply.text() + guarded.log()).doesNotContain(TOKEN);
    }

    @ParameterizedTest
    @CsvSource({"/q/health/live, 200", "/q/metrics, 200", "/q/openapi, 200", "/q/peer/pg, 204", "/console, 200"})
    void needsNoTokenForProbesPeersAndTheEmptyPage(String path, int status) {
        assertThat(bare("GET", path).send().status()).isEqualTo(status);
    }

    @Test
    void describesItselfInYamlAndInJson() {
        var yaml = bare("GET", "/q/openapi").send();
        var named = bare("GET", "/q/openapi?format=json").send();
        var accepted =
                bare("GET", "/q/openapi").header("Accept", "application/json").send();

        assertThat(yaml.text()).startsWith("openapi: 3.1.0");
        assertThat(named.text()).startsWith("{").isEqualTo(accepted.text());
        assertThat(OpenApiFile.parse(named.text())).isEqualTo(OpenApiFile.parse(yaml.text()));
    }

    @Test
    void withoutATokenAnswersOnlyToALoopbackName() {
        assertThat(open.admin("GET", "/admin/status")
                        .header("Host", "localhost:1")
                        .send()
                        .status())
                .isEqualTo(200);
        assertThat(open.admin("GET", "/admin/status")
                        .header("Host", "[::1]:1")
                        .send()
                        .status())
                .isEqualTo(200);
        for (String path : List.of("/admin/status", "/console")) {
            assertThat(open.admin("GET", path)
                            .header("Host", "rebound.example")
                            .send()
                            .status())
                    .isEqualTo(403);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "Origin, https://other.example",
        "Origin, null",
        "Origin, http://127.0.0.1:1",
        "Sec-Fetch-Site, cross-site",
        "Sec-Fetch-Site, same-site"
    })
    void refusesAnotherSitesPage(String header, String value) {
        String body = "{\"for\": \"1min\"}";
        Http withoutToken = open.admin("POST", "/admin/upstreams/pg/pause");
        Http signedIn = bare("POST", "/admin/upstreams/pg/pause").header("Cookie", signIn());

        assertThat(withoutToken.header(header, value).body(body).send().status())
                .isEqualTo(403);
        assertThat(signedIn.header(header, value).body(body).send().status()).isEqualTo(403);
        assertThat(open.get("/pg/").status()).isEqualTo(200);
        assertThat(guarded.get("/pg/").status()).isEqualTo(200);
    }

    @Test
    void withoutATokenIsClosedOnAnyOtherBind() {
        try (Gateway wide = new Gateway(POLICY.formatted(partner.port()))
                .env("SLUICE_ADMIN_HOST", "0.0.0.0")
                .start()) {
            for (String path : List.of("/admin/status", "/console")) {
                assertThat(wide.admin("GET", path).send().status()).isEqualTo(403);
            }
            assertThat(wide.log()).contains("SLUICE_ADMIN_TOKEN");
        }
    }

    @Test
    void aSignInIsGoodForItsHostOnlyAndCannotMakeLinks() {
        String cookie = signIn();

        assertThat(bare("GET", "/admin/status").header("Cookie", cookie).send().status())
                .isEqualTo(200);
        assertThat(bare("GET", "/admin/status")
                        .header("Cookie", cookie)
                        .header("Host", "rebound.example")
                        .send()
                        .status())
                .isEqualTo(401);
        assertThat(bare("POST", "/admin/login-links")
                        .header("Cookie", cookie)
                        .send()
                        .status())
                .isEqualTo(403);
    }

    @Test
    void aLinkSurvivesAPreviewAndLeavesNoSecretInTheLog() {
        String link = link();

        bare("HEAD", link).send();
        bare("GET", link).header("Sec-Purpose", "prefetch").send();
        String cookie = bare("GET", link).send().header("Set-Cookie");

        assertThat(cookie).contains("HttpOnly", "SameSite=Strict", "Path=/admin");
        assertThat(bare("GET", link).send().status()).isEqualTo(403);
        assertThat(guarded.log()).doesNotContain(link.split("=", 2)[1], cookie.split("[=;]", 3)[1]);
    }

    @ParameterizedTest
    @CsvSource({
        "/admin/events?after=yesterday, 400, after must be",
        "/admin/events?limit=1001, 400, limit must be",
        "/admin/usage?from=31.1.2030, 400, from must be",
        "/admin/usage?from=2030-02-01&to=2030-01-01, 400, not be later",
        "/admin/usage?format=xls, 400, format must be",
        "/admin/overview?seconds=-1, 400, seconds must be",
        "/admin/nothing, 404, /q/openapi",
        "/console/..%2fapplication.properties, 404, no such"
    })
    void namesWhatIsWrongWithACall(String target, int status, String detail) {
        Http.Reply reply = open.admin("GET", target).send();

        assertThat(reply.status()).isEqualTo(status);
        assertThat(reply.json().getString("detail")).contains(detail);
    }

    private static Http bare(String method, String target) {
        return new Http(guarded.adminPort(), method, target);
    }

    private static String link() {
        Http.Reply made = bare("POST", "/admin/login-links")
                .header("Authorization", "Bearer " + TOKEN)
                .send();
        return made.json().getString("url").replace("http://127.0.0.1:" + guarded.adminPort(), "");
    }

    private static String signIn() {
        return bare("GET", link()).send().header("Set-Cookie").split(";", 2)[0];
    }
}
