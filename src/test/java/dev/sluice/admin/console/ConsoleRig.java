package dev.sluice.admin.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.CertificateAuthority;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import dev.sluice.testing.RedisServer;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A browser in front of a TLS proxy, two replicas with 25 upstreams, their Redis, and a partner. */
final class ConsoleRig implements AutoCloseable {

    static final int DESKTOP = 1280;
    static final int PHONE = 375;

    private static final String POLICY = """
        operators:
          ana: {token: ana-operator-token-0123456789}
          guest: {token: guest-operator-token-0123456789, read-only: true}
        callers:
          checkout: {token: checkout-token}
          reports: {token: reports-token}
        upstreams:
          pg:
            url: %1$s
            limits: [500/s]
            breaker: off
            routes:
              - name: payments
                match: POST /payments
                idempotency: {required: true, per: "header:Merchant-Id"}
          catalog:
            url: %1$s
            routes:
              - name: products
                match: GET /products/{id}
                cache: {ttl: 10min}
          search: {url: "%1$s", limits: [5000/h]}
        %2$s
          payouts:
            url: %1$s
            routes:
              - name: transfers
                match: POST /transfers
                deferred: on
                idempotency:
                  reconcile: {ask: "GET /transfers/{key}", executed: {status: 200, body: settled}}
          sms: {url: "%1$s", limits: [40/h], max-wait: 0}
          bank:
            url: %1$s
            oauth: {url: "%1$s/token", client-id: shop, client-secret: shop-secret}
          shipping-labels-and-customs-declarations:
            url: %1$s
            timeout: 3s
            retries: 0
            breaker: {open-for: 1s}
        """;

    final Partner partner = new Partner(ConsoleRig::answer);
    final RedisServer redis = new RedisServer("--appendonly", "yes", "--appendfsync", "no");
    final Gateway first = replica("sluice-0");
    final Gateway second = replica("sluice-1");
    final TlsBalancer balancer;
    final Browser browser;

    ConsoleRig(Path folder) throws IOException {
        first.launch();
        second.launch();
        balancer = new TlsBalancer(new CertificateAuthority(folder).issue("console", "IP:127.0.0.1"));
        browser = new Browser(Files.createDirectories(folder.resolve("downloads")));
    }

    static Http call(Gateway replica, String caller, String method, String target) {
        return replica.request(method, target).header("Sluice-Token", caller + "-token");
    }

    String policy() {
        String quiet = IntStream.rangeClosed(1, 18)
                .mapToObj(i -> "  partner-%d: {url: \"%s\"}".formatted(i, partner.url()))
                .collect(Collectors.joining("\n"));
        return POLICY.formatted(partner.url(), quiet);
    }

    /** A read by checkout through the second replica. */
    Http.Reply get(String target) {
        return call(second, "checkout", "GET", target).send();
    }

    /** Waits until the deployment is whole, and opens the console as this operator. Gives the link that it used. */
    String signIn(String operator) {
        balancer.sendTo(List.of(first, second));
        for (Gateway replica : List.of(first, second)) {
            replica.awaitReady();
            Await.until(replica.id() + " hears from the other", () -> {
                JsonObject overview =
                        replica.admin("GET", "/admin/overview").send().json();
                return !overview.getBoolean("partial")
                        && overview.getJsonArray("replicas").size() == 2
                        && overview.getJsonObject("upstreams").stream()
                                .allMatch(upstream ->
                                        "shared".equals(((JsonObject) upstream.getValue()).getString("state")));
            });
        }
        String url = new Http(first.adminPort(), "POST", "/admin/login-links")
                .header("Authorization", "Bearer " + operator + "-operator-token-0123456789")
                .send()
                .json()
                .getString("url");
        String link = balancer.origin() + url.substring(url.indexOf("/console"));
        browser.emulate(DESKTOP, 1000, "light");
        browser.open(link);
        browser.awaitText("#scope", "2 replicas");
        return link;
    }

    /** Goes to a place in the page, such as {@code view=usage}, without loading it anew. */
    void show(String address) {
        browser.evaluate("location.hash = '" + address + "'");
    }

    /** Checks that nothing is cut off at any width, and keeps a picture of each in {@code target/screenshots}. */
    void checkLayout(String state) {
        for (int width : new int[] {PHONE, 1440, DESKTOP}) {
            browser.emulate(width, width == PHONE ? 1400 : 1000, width == 1440 ? "dark" : "light");
            Await.until(
                    "nothing in " + state + " is wider than its place at " + width,
                    () -> browser.evaluate("""
                [document.documentElement, ...document.querySelectorAll('.card, .tile *, .tabs, dialog')]
                  .every((box) => box.scrollWidth <= box.clientWidth + 1)""").equals(true));
            browser.screenshot(state + "-" + width);
        }
    }

    void checkNothingFailedOrCameFromOutside() {
        assertThat(browser.errors()).isEmpty();
        assertThat((List<?>) browser.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)"))
                .allMatch(url -> url.toString().startsWith(balancer.origin() + "/"));
    }

    @Override
    public void close() {
        browser.close();
        balancer.close();
        first.close();
        second.close();
        redis.close();
        partner.close();
    }

    private Gateway replica(String id) {
        return new Gateway(policy())
                .redis(redis.url())
                .env("SLUICE_REPLICA_ID", id)
                .env("SLUICE_REDIS_DEADLINE", "2s")
                .env("SLUICE_ADMIN_TOKEN", "admin-token");
    }

    private static void answer(Partner.Seen call) {
        if (call.target().equals("/token")) {
            call.reply(401, "{\"error\": \"invalid_client\"}");
        } else if (call.body().toString().equals("hang up")) {
            call.drop();
        } else if (!call.target().equals("/hang")) {
            call.reply(200, "ok");
        }
    }
}
