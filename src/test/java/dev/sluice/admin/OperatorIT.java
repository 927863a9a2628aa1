package dev.sluice.admin;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Await;
import dev.sluice.testing.CertificateAuthority;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.JsonView;
import dev.sluice.testing.PostgresServer;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What an operator's tools get from three replicas. */
class OperatorIT {
    @AutoClose
    private static FullDeployment shop;

    private final Gateway first = shop.replicas.get(0);
    private final Gateway second = shop.replicas.get(1);
    private final Gateway third = shop.replicas.get(2);

    @BeforeAll
    static void open() {
        shop = new FullDeployment(3);
    }

    @BeforeEach
    void settle() {
        shop.awaitWhole();
    }

    @Test
    void usageAndEventsOutliveAnOutageAndAShutdownAndEqualThePartnersCount() {
        long callsBefore = settledTotals().at("calls").whole();
        int calls = traffic(300);

        shop.redis.kill();
        try {
            Await.until(
                    "a replica says that it is alone",
                    () -> FullDeployment.read(first, "/admin/overview")
                            .at("diagnosis")
                            .text()
                            .contains("Redis is away"));
            calls += traffic(90);
            first.admin("POST", "/admin/upstreams/catalog/purge")
                    .body("{\"tag\": \"during\"}")
                    .send();
            assertThat(FullDeployment.read(first, "/admin/usage").at("partial").value())
                    .isEqualTo(true);
        } finally {
            shop.redis.start();
        }
        shop.awaitWhole();

        calls += traffic(90);
        third.stop();
        third.start();

        assertThat(settledTotals().at("calls").whole()).isEqualTo(callsBefore + calls);
        JsonView usage = FullDeployment.read(third, "/admin/usage");
        assertThat(usage.at("callers").items().get(0).at("caller").text()).isEqualTo("checkout");
        assertThat(usage.at("entries").items())
                .filteredOn(entry -> entry.at("route").is("products"))
                .hasSize(5);
        assertThat(usage.at("distinct").items())
                .anySatisfy(day -> assertThat(day.at("per-values").whole()).isBetween(10L, 11L));
        assertThat(FullDeployment.read(third, "/admin/events?limit=1000")
                        .at("events")
                        .items())
                .filteredOn(event -> event.at("replica").is(first.id()))
                .extracting(event -> event.at("kind").text())
                .containsSubsequence("redis", "purge", "redis");
    }

    @Test
    void theUsageCountsWhatTheCacheSendsByItself() {
        Await.until("an answer is refreshed behind a caller", () -> {
            FullDeployment.call(first, "GET", "/catalog/prices").send();
            return shop.partner.calls("/prices").size() > 1;
        });

        assertThat(settledTotals().at("sent").whole())
                .isEqualTo(shop.partner.calls().size());
    }

    @Test
    void theCsvHoldsNoFormula() {
        first.request("GET", "/pg/formula")
                .header("Sluice-Token", "reports-token")
                .send();

        Await.untilPasses(() -> {
            Http.Reply csv = first.admin("GET", "/admin/usage?upstream=pg")
                    .header("Accept", "text/csv")
                    .send();

            assertThat(csv.header("Content-Type")).startsWith("text/csv");
            assertThat(csv.text())
                    .startsWith("day,upstream,route,caller,calls,sent,refused,partner-errors,cache-hits\r\n")
                    .contains(",pg,\"'=1+1\",reports,1,1,0,0,0\r\n");
        });
    }

    @Test
    void theOverviewOfAnIdleReplicaShowsTheOthersCalls() {
        Http.times(40, i -> FullDeployment.call(second, "GET", "/pg/cards/" + i));

        Await.until("the first sees them", () -> {
            JsonView overview = FullDeployment.read(first, "/admin/overview?seconds=60");
            long used = overview.at("upstreams").at("pg").at("limits").items().stream()
                    .filter(limit -> limit.at("label").is("10000/min"))
                    .mapToLong(limit -> limit.at("used").whole())
                    .sum();
            return used >= 40
                    && overview.at("series").at("values").at("pg/sent").items().stream()
                                    .mapToLong(JsonView::whole)
                                    .sum()
                            >= 40;
        });
    }

    @Test
    void aLinkOfOneReplicaSignsInToAllUntilSignOut() {
        String link = "/console/"
                + first.admin("POST", "/admin/login-links")
                        .send()
                        .json()
                        .getString("url")
                        .split("/console/", 2)[1];
        String cookie = new Http(second.adminPort(), "GET", link)
                .send()
                .header("Set-Cookie")
                .split(";", 2)[0];
        Supplier<Http> status = () -> new Http(third.adminPort(), "GET", "/admin/status").header("Cookie", cookie);

        assertThat(new Http(first.adminPort(), "GET", link).send().status()).isEqualTo(403);
        assertThat(status.get().send().status()).isEqualTo(200);
        new Http(first.adminPort(), "POST", "/admin/sign-out")
                .header("Cookie", cookie)
                .send();
        assertThat(status.get().send().status()).isEqualTo(401);
    }

    @Test
    void theAccessLogNamesTheCallAndNothingInIt() {
        String traceparent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
        String id = FullDeployment.call(first, "GET", "/pg/cards/marker?marker")
                .header("traceparent", traceparent)
                .send()
                .header("Sluice-Call-Id");

        assertThat(shop.partner.last().header("traceparent")).isEqualTo(traceparent);
        Await.until("the call is logged", () -> first.log().contains(id));
        JsonObject line = new JsonObject(first.log()
                .lines()
                .filter(text -> text.contains(id))
                .findFirst()
                .orElseThrow());
        assertThat(line.getMap())
                .containsEntry("trace-id", "4bf92f3577b34da6a3ce929d0e0e4736")
                .containsEntry("route", "cards")
                .containsEntry("caller", "checkout")
                .containsEntry("status", 200)
                .containsEntry("outcome", "answered")
                .containsKeys("wait-ms", "cache");
        assertThat(first.log()).doesNotContain("marker", "-token");
    }

    @Test
    void everyMetricAndLabelThatMonitoringNamesExists(@TempDir Path folder) throws IOException {
        traffic(30);
        FullDeployment.call(first, "POST", "/pg/payments").send();
        FullDeployment.call(first, "POST", "/pg/payments")
                .header("Idempotency-Key", "paid")
                .send();
        List<String> samples = (first.metrics() + metricsOfDurableRecordsAndTls(folder))
                .lines()
                .filter(line -> line.startsWith("sluice_"))
                .toList();

        for (String file : List.of("alerts.yaml", "dashboard.json")) {
            for (String query : MonitoringFiles.queries(file)) {
                Set<String> labels = new HashSet<>(Set.of("job"));
                for (String metric : find("(sluice_\\w+)", query)) {
                    List<String> series = samples.stream()
                            .filter(line -> line.split("[{ ]", 2)[0].equals(metric))
                            .toList();
                    assertThat(series).as("%s in %s", metric, file).isNotEmpty();
                    labels.addAll(find("(\\w+)=\"", series.get(0)));
                }
                List<String> grouped = find("(\\w+)", String.join(",", find("(?:by|on) \\((.*?)\\)", query)));
                assertThat(labels).as(query).containsAll(grouped).containsAll(find("(\\w+)[=!]~?\"", query));
            }
        }
    }

    @Test
    void everyCallAnswersAsDescribedAndEveryChangeIsAnEvent() {
        Described api = new Described(first);
        String since = api.call("GET /admin/events", "?limit=1", null, 200).at("events").items().stream()
                .map(event -> event.at("id").text())
                .findFirst()
                .orElse("0");
        traffic(30);
        FullDeployment.losePayment(first, "lost");
        Await.until(
                "it is listed",
                () -> FullDeployment.read(first, "/admin/upstreams/pg/unknown-outcomes")
                                .at("total")
                                .whole()
                        == 1);

        JsonView unknown = api.call("GET /admin/upstreams/{name}/unknown-outcomes", "", null, 200, "pg");
        String id = unknown.at("unknown-outcomes").items().get(0).at("id").text();
        api.call(
                "POST /admin/upstreams/{name}/unknown-outcomes/{id}/resolve",
                "",
                "{\"outcome\": \"executed\"}",
                200,
                "pg",
                id);
        api.call("POST /admin/upstreams/{name}/pause", "", "{\"for\": \"1min\"}", 200, "pg");
        api.call(
                "POST /admin/upstreams/{name}/unknown-outcomes/resolve",
                "",
                "{\"keys\": [\"none\"], \"outcome\": \"executed\"}",
                200,
                "pg");
        String refused = FullDeployment.call(third, "GET", "/pg/cards/1")
                .header("Sluice-Priority", "urgent")
                .send()
                .header("Sluice-Call-Id");
        Await.untilPasses(() -> assertThat(api.call("GET /admin/calls/{id}", "", null, 200, refused)
                        .at("replica")
                        .text())
                .isEqualTo(third.id()));
        Await.untilPasses(() -> api.call("GET /admin/calls/{id}", "", null, 404, "never-seen"));
        api.call("GET /admin/upstreams/{name}/deferred-calls", "", null, 200, "pg");
        api.call("POST /admin/upstreams/{name}/deferred-calls/withdraw", "", "{\"ids\": [\"none\"]}", 200, "pg");
        api.call("DELETE /admin/upstreams/{name}/deferred-calls/{id}", "", null, 404, "pg", "none");
        api.call("GET /admin/status", "", null, 200);
        api.call("GET /admin/overview", "", null, 200);
        api.call("POST /admin/upstreams/{name}/resume", "", null, 200, "pg");
        api.call("POST /admin/upstreams/{name}/resume", "", null, 404, "nobody");
        api.call("POST /admin/upstreams/{name}/purge", "", "{\"all\": true}", 200, "catalog");
        api.call("POST /admin/login-links", "", null, 200);
        api.call("POST /admin/sign-out", "", null, 204);
        api.call("GET /admin/usage", "", null, 200);
        api.call("DELETE /admin/replicas/{id}", "", null, 404, "nobody");
        settledTotals();
        third.kill();
        try {
            api.call("DELETE /admin/replicas/{id}", "", null, 200, third.id());
        } finally {
            third.start();
        }

        assertThat(api.call("GET /admin/events", "?after=" + since, null, 200)
                        .at("events")
                        .items())
                .extracting(event -> event.at("kind").text())
                .containsSubsequence(
                        "unknown-outcome", "resolve", "pause", "resume", "purge", "login-link", "seat-freed");
        assertThat(api.called)
                .containsExactlyInAnyOrderElementsOf(
                        api.description.operations().keySet());
    }

    private static String metricsOfDurableRecordsAndTls(Path folder) throws IOException {
        CertificateAuthority.Identity identity = new CertificateAuthority(folder).issue("sluice", "DNS:sluice");
        String policy = FullDeployment.POLICY.formatted(shop.partner.url()) + "tls: {cert: tls.crt, key: tls.key}\n";
        try (PostgresServer postgres = new PostgresServer();
                Gateway durable = new Gateway(policy)
                        .file("tls.crt", identity.cert())
                        .file("tls.key", identity.key())
                        .env("SLUICE_RECORDS_URL", postgres.url("admin"))
                        .env("SLUICE_SECRET_KEY", "a-secret-key-of-thirty-two-chars")) {
            return durable.start().metrics();
        }
    }

    /** Makes admin calls, and holds both bodies against what the replica serves at {@code /q/openapi}. */
    private static final class Described {
        final Set<String> called = new HashSet<>();
        final OpenApiFile description;
        final Gateway replica;

        Described(Gateway replica) {
            this.replica = replica;
            this.description =
                    OpenApiFile.parse(replica.admin("GET", "/q/openapi").send().text());
        }

        JsonView call(String name, String query, String body, int status, Object... variables) {
            called.add(name);
            JsonNode operation = description.operations().get(name);
            String[] words =
                    name.replaceAll("\\{\\w+}", "%s").formatted(variables).split(" ", 2);
            Http request = replica.admin(words[0], words[1] + query);
            if (body != null) {
                assertThat(description.faults(operation.at("/requestBody/content/application~1json/schema"), body))
                        .as(name)
                        .isEmpty();
                request.json(body);
            }
            // A killed replica counts as running until its lease has passed.
            Deque<Http.Reply> replies = new ArrayDeque<>();
            Await.until(
                    name + " meets no conflict",
                    () -> replies.add(request.send()) && replies.getLast().status() != 409);
            Http.Reply reply = replies.getLast();
            assertThat(reply.status()).as("%s: %s", name, reply.text()).isEqualTo(status);
            JsonNode response =
                    description.follow(operation.get("responses").get(status < 400 ? "" + status : "default"));
            if (!response.has("content")) {
                assertThat(reply.text()).isEmpty();
                return new JsonView(null);
            }
            JsonNode schema = response.get("content")
                    .path(reply.header("Content-Type").split(";", 2)[0])
                    .path("schema");
            assertThat(description.faults(schema, reply.text())).as(name).isEmpty();
            return new JsonView(reply.json());
        }
    }

    /** Spreads calls over the replicas and both upstreams, and returns their number. */
    private static int traffic(int calls) {
        return Http.times(
                        calls,
                        i -> FullDeployment.call(
                                        shop.replicas.get(i % 3),
                                        "GET",
                                        i % 2 == 0 ? "/pg/cards/" + i : "/catalog/products/" + i % 5)
                                .header("Merchant-Id", "m" + i / 2 % 10))
                .size();
    }

    /** Reading makes a replica write its counts back, so the last to be asked sees those of all. */
    private JsonView settledTotals() {
        Await.until(
                "the usage equals the partner's count",
                () ->
                        shop.replicas.stream()
                                .map(replica -> FullDeployment.read(replica, "/admin/usage"))
                                .toList()
                                .stream()
                                .allMatch(usage -> usage.at("partial").is(false)
                                        && usage.at("totals").at("sent").whole()
                                                == shop.partner.calls().size()));
        return FullDeployment.read(first, "/admin/usage").at("totals");
    }

    private static List<String> find(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(found -> found.group(1))
                .toList();
    }
}
