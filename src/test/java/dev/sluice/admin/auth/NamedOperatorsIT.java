package dev.sluice.admin.auth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.JsonView;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Named operators, as the policy gives them, without {@code SLUICE_ADMIN_TOKEN}. */
class NamedOperatorsIT {
    private static final String POLICY = """
            operators:
              ada: {token: ada-token}
              민지: {token: %s, read-only: true}
            upstreams:
              pg: {url: "http://127.0.0.1:1"}
            """;

    @AutoClose
    private static final Gateway gateway = new Gateway(POLICY.formatted("viewer-token")).start();

    @Test
    void aTokenIsNeededAndEventsNameItsOperator() {
        assertThat(gateway.admin("GET", "/admin/status").send().status()).isEqualTo(401);
        assertThat(as("ada-token", "POST", "/admin/upstreams/pg/pause")
                        .body("{\"for\": \"1s\"}")
                        .send()
                        .status())
                .isEqualTo(200);
        JsonView events = new JsonView(as("ada-token", "GET", "/admin/events?kind=pause&upstream=pg&from=2020-01-01")
                .send()
                .json());
        assertThat(events.at("events").items())
                .singleElement()
                .satisfies(event -> assertThat(event.at("operator").text()).isEqualTo("ada"));
        assertThat(as("ada-token", "GET", "/admin/events?from=yesterday").send().status())
                .isEqualTo(400);
    }

    @Test
    void aReadOnlyOperatorChangesNothingByTokenOrBySignInAndLosesBothWithItsToken() {
        assertThat(as("viewer-token", "POST", "/admin/upstreams/pg/resume")
                        .send()
                        .status())
                .isEqualTo(403);
        String url =
                as("viewer-token", "POST", "/admin/login-links").send().json().getString("url");
        String cookie = gateway.admin("GET", url.substring(url.indexOf("/console")))
                .send()
                .header("Set-Cookie")
                .replaceFirst(";.*", "");

        assertThat(withCookie(cookie, "GET", "/admin/overview").json().getString("operator"))
                .isEqualTo("민지");
        assertThat(withCookie(cookie, "GET", "/admin/events?kind=sign-in").text())
                .contains("민지");
        assertThat(withCookie(cookie, "POST", "/admin/upstreams/pg/resume").status())
                .isEqualTo(403);
        assertThat(withCookie(cookie, "DELETE", "/admin/replicas/a").status()).isEqualTo(403);
        String renamed = cookie.replaceFirst("=[^.]*\\.", "=" + new AdminIdentity("ada", false, null).secretPrefix());
        assertThat(withCookie(renamed, "GET", "/admin/status").status()).isEqualTo(401);

        gateway.file("sluice.yaml", POLICY.formatted("rotated"));
        Await.until(
                "the new token works",
                () -> as("rotated", "GET", "/admin/status").send().status() == 200);
        assertThat(withCookie(cookie, "GET", "/admin/status").status()).isEqualTo(401);
        assertThat(as("viewer-token", "GET", "/admin/status").send().status()).isEqualTo(401);
    }

    private static Http as(String token, String method, String target) {
        return gateway.admin(method, target).header("Authorization", "Bearer " + token);
    }

    private static Http.Reply withCookie(String cookie, String method, String target) {
        return gateway.admin(method, target).header("Cookie", cookie).send();
    }
}
