package dev.sluice.idempotency;

import static org.assertj.core.api.Assertions.assertThat;

import com.standardwebhooks.Webhook;
import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.net.http.HttpHeaders;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Deferred calls as their callers, a receiver of callbacks and an operator meet them, on one replica without Redis. */
class DeferredCallsIT {
    private static final String SECRET = "whsec_" + Base64.getEncoder().encodeToString(new byte[32]);
    private static final String POLICY = """
            callers:
              batch: {token: batch-token-0123456789}
              other: {token: other-token-0123456789}
            upstreams:
              pg:
                url: %1$s
                breaker: off
                routes:
                  - {name: plain, match: POST /plain, idempotency: on, deferred: on}
                  - {name: undeferred, match: POST /undeferred, idempotency: on}
                  - {name: reported, match: POST /reported, idempotency: on, deferred: {callback: {url: "%2$s/done?a=b", secret: %3$s}}}
              held:
                url: %1$s
                routes:
                  - {name: brief, match: POST /brief, idempotency: on, deferred: {within: 1s}}
                  - {name: small, match: POST /small, idempotency: on, deferred: {max: 3}}
                  - {name: long, match: POST /long, idempotency: on, deferred: on}
              serial:
                url: %1$s
                concurrency: 1
                max-wait: 50s
                routes:
                  - {name: a, match: POST /serial/a, idempotency: on, deferred: on}
                  - {name: b, match: POST /serial/b, idempotency: on, deferred: on}
              edited:
                url: %1$s
                routes:
                  - {name: edited, match: POST /edited, idempotency: on, deferred: on}
            """;

    private static ChargingPartner bank;
    private static Partner shop;
    private static Gateway gateway;
    private static String policy;

    @BeforeAll
    static void start() {
        bank = new ChargingPartner();
        shop = new Partner(call -> call.reply(204, ""));
        policy = POLICY.formatted(bank.url(), shop.url(), SECRET);
        gateway = new Gateway(policy).start();
        pause("held");
    }

    @AfterAll
    static void stop() {
        gateway.close();
        bank.close();
        shop.close();
    }

    @Test
    void aCallIsAcceptedSentOnceAndFetched() {
        bank.hold("fetched");
        Http.Reply accepted = pay("/pg/plain", "fetched")
                .header("Prefer", "return=\"a,b\", Respond-Async")
                .send();

        assertThat(accepted.status()).isEqualTo(202);
        assertThat(List.of(
                        accepted.header("Sluice-Deferred"),
                        accepted.header("Preference-Applied"),
                        accepted.header("Retry-After")))
                .containsExactly("waiting", "respond-async", "1");
        Partner.Seen sent = bank.awaitCall("fetched");
        assertThat(List.of(sent.header("Prefer"), sent.body().toString()))
                .containsExactly("return=\"a,b\"", "amount=100");
        assertThat(at("GET", accepted).status()).isEqualTo(202);
        assertThat(at("DELETE", accepted).verdict()).isEqualTo("409 in-progress unknown");
        assertThat(defer("/pg/plain", "fetched").header("Location")).isEqualTo(accepted.header("Location"));

        sent.reply(201, "paid");

        assertThat(result(accepted).text()).isEqualTo("paid");
        assertThat(List.of(
                        defer("/pg/plain", "fetched").text(),
                        pay("/pg/plain", "fetched").send().text()))
                .containsOnly("paid");
        assertThat(bank.calls("fetched")).hasSize(1);
    }

    @Test
    void anAnswerWithinTheWaitIsGivenDirectly() {
        Http.Reply reply = pay("/pg/plain", "direct")
                .header("Prefer", "respond-async, wait=50")
                .send();

        assertThat(reply.status()).isEqualTo(201);
        assertThat(reply.headers().names()).doesNotContain("Sluice-Deferred", "Sluice-Replayed");
    }

    @Test
    void aRouteThatDoesNotDeferPassesThePreferenceOn() {
        assertThat(defer("/pg/undeferred", "passed").status()).isEqualTo(201);
        assertThat(bank.awaitCall("passed").header("Prefer")).isEqualTo("respond-async");
    }

    @Test
    void onlyItsOwnCallerWithdrawsACallWhichFreesItsKey() {
        Http.Reply accepted = defer("/held/long", "withdrawn");
        String location = accepted.header("Location");

        assertThat(pay("/held/long", "withdrawn")
                        .header("Sluice-Max-Wait", "0")
                        .send()
                        .header("Sluice-Error"))
                .isEqualTo("in-progress");
        assertThat(pay("/held/long", "withdrawn")
                        .header("Prefer", "respond-async")
                        .body("other")
                        .send()
                        .header("Sluice-Error"))
                .isEqualTo("key-reused");
        assertThat(gateway.request("DELETE", location).send().status()).isEqualTo(401);
        assertThat(gateway.request("DELETE", location)
                        .header("Sluice-Token", "other-token-0123456789")
                        .send()
                        .status())
                .isEqualTo(403);
        assertThat(at("DELETE", accepted).status()).isEqualTo(204);
        assertThat(at("GET", accepted).verdict()).isEqualTo("404 withdrawn not-sent");
        assertThat(defer("/held/long", "withdrawn").header("Location"))
                .isNotNull()
                .isNotEqualTo(location);
        assertThat(at("GET", accepted).header("Sluice-Error")).isEqualTo("unknown-call");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/.sluice/", "/.sluice/calls/x", "/pg/.sluice/calls/x", "/pg//%2Esluice/x"})
    void reservedPathsAreNeverForwarded(String target) {
        assertThat(gateway.request("GET", target)
                        .header("Sluice-Token", "batch-token-0123456789")
                        .send()
                        .header("Sluice-Error"))
                .isEqualTo("unknown-call");
    }

    @Test
    void aCallExpiresUnderAPauseAndItsKeyIsFreeOnceItsCallerKnows() {
        Http.Reply accepted = defer("/held/brief", "expires");

        Await.until(
                "it has expired",
                () -> gateway.metric("sluice_deferred_calls_total", "upstream=\"held\"", "result=\"expired\"") >= 1);

        assertThat(defer("/held/brief", "expires").verdict()).isEqualTo("504 expired not-sent");
        assertThat(at("GET", accepted).verdict()).isEqualTo("504 expired not-sent");
        assertThat(defer("/held/brief", "expires").status()).isEqualTo(202);
        assertThat(bank.calls("expires")).isEmpty();
    }

    @Test
    void aFullRouteTakesOnlyRepeatsUntilAnOperatorWithdrawsACall() {
        assertThat(Http.tally(
                        Http.times(8, i -> pay("/held/small", "small-" + i).header("Prefer", "respond-async"))))
                .isEqualTo(Map.of("202", 3L, "503 overloaded not-sent", 5L));
        JsonObject page = gateway.admin("GET", "/admin/upstreams/held/deferred-calls?route=small&offset=1")
                .send()
                .json();
        JsonObject listed = page.getJsonArray("calls").getJsonObject(0);
        Http.Reply repeat = defer("/held/small", listed.getString("key"));

        assertThat(page.getLong("total")).isEqualTo(3);
        assertThat(repeat.header("Location")).endsWith(listed.getString("id"));
        assertThat(gateway.status()
                        .getJsonObject("upstreams")
                        .getJsonObject("held")
                        .getJsonObject("deferred")
                        .getLong("waiting"))
                .isGreaterThanOrEqualTo(3);
        assertThat(gateway.admin("POST", "/admin/upstreams/held/deferred-calls/withdraw")
                        .json(JsonObject.of("ids", List.of(listed.getString("id"), "x"))
                                .encode())
                        .send()
                        .text())
                .contains("\"withdrawn\":1", "not-found");
        assertThat(defer("/held/small", "small-9").status()).isEqualTo(202);
    }

    @Test
    void aCredentialIsNotStoredInTheClear() {
        Http.Reply reply = pay("/pg/plain", "credential")
                .header("Prefer", "respond-async")
                .header("Authorization", "Bearer sk")
                .send();

        assertThat(reply.verdict()).isEqualTo("400 bad-request not-sent");
        assertThat(reply.text()).contains("SLUICE_SECRET_KEY");
    }

    @Test
    void aRepeatThatCouldNotBeStoredStillLearnsWhatBecameOfItsKey() {
        pay("/pg/plain", "paid at once").header("Authorization", "Bearer sk").send();
        Http.Reply repeat = pay("/pg/plain", "paid at once")
                .header("Prefer", "respond-async")
                .header("Authorization", "Bearer sk")
                .send();

        assertThat(repeat.header("Sluice-Replayed")).isEqualTo("true");
        assertThat(bank.calls("paid at once")).hasSize(1);
    }

    @Test
    void a429PutsACallBackInLineAndAnotherReleaseIsItsResult() {
        bank.on("throttled", call -> call.reply(bank.calls("throttled").size() < 2 ? 429 : 401, "no"));

        assertThat(result(defer("/pg/plain", "throttled")).status()).isEqualTo(401);
        assertThat(bank.calls("throttled")).hasSize(2);
    }

    @Test
    void routesThatShareALimitGoInOrderOfAcceptanceAfterALiveCall() {
        bank.hold("serial-0");
        IntStream.range(0, 12).forEach(i -> defer(i % 3 == 0 ? "/serial/serial/a" : "/serial/serial/b", "serial-" + i));
        Partner.Seen first = bank.awaitCall("serial-0");
        Await.until("the next deferred call queues", () -> queued() == 1);
        Future<Http.Reply> live = pay("/serial/serial/a", "serial-live").start();
        Await.until("the live call queues", () -> queued() == 2);

        first.reply(201, "paid");
        bank.awaitCall("serial-11");

        List<String> expected = new ArrayList<>(
                IntStream.range(0, 12).mapToObj(i -> "serial-" + i).toList());
        expected.add(1, "serial-live");
        assertThat(expected)
                .isSortedAccordingTo(
                        Comparator.comparingLong(key -> bank.awaitCall(key).at()));
        assertThat(Await.result(live).status()).isEqualTo(201);
    }

    @Test
    void aResultIsPostedUntilItIsTakenAndAgainWhenAnUnknownOneIsSettled() throws Exception {
        shop.answer(call -> call.reply(shop.calls().size() < 2 ? 500 : 204, ""));
        bank.on("reported", call -> call.reply(504, "누가 알까"));
        Http.Reply accepted = defer("/pg/reported", "reported");
        Await.until("the callback is repeated", () -> shop.calls().size() == 2);
        ChargingPartner.resolve(
                gateway,
                ChargingPartner.unknownOutcome(gateway, "reported")
                        .orElseThrow()
                        .getString("id"),
                "not-executed");
        Await.until("the settled outcome is posted", () -> shop.calls().size() == 3);

        for (Partner.Seen callback : shop.calls()) {
            Map<String, List<String>> headers = callback.headers().names().stream()
                    .collect(Collectors.toMap(name -> name, callback.headers()::getAll));
            new Webhook(SECRET).verify(callback.body().toString(), HttpHeaders.of(headers, (name, value) -> true));
            assertThat(callback.target()).isEqualTo("/done?a=b");
        }
        assertThat(shop.calls().stream().map(call -> call.header("webhook-id")).distinct())
                .hasSize(2);
        assertThat(shop.calls().get(1).body().toJsonObject().getJsonObject("data"))
                .isEqualTo(JsonObject.of(
                        "id",
                        accepted.json().getString("id"),
                        "key",
                        "reported",
                        "outcome",
                        "unknown",
                        "status",
                        504,
                        "body",
                        "누가 알까"));
        assertThat(shop.last().body().toJsonObject().getJsonObject("data").getString("outcome"))
                .isEqualTo("not-sent");
        assertThat(at("GET", accepted).verdict()).isEqualTo("409 not-executed not-sent");
    }

    @Test
    void callsWhoseRouteLeavesThePolicyAreReportedAndSentWhenItReturns() {
        pause("edited");
        Http.Reply accepted = defer("/edited/edited", "stranded");

        gateway.reload(policy.replace(
                "{name: edited, match: POST /edited, idempotency: on, deferred: on}", "{match: GET /edited}"));
        Await.until(
                "the diagnosis names it",
                () -> gateway.admin("GET", "/admin/overview").send().text().contains("are stranded"));
        gateway.admin("POST", "/admin/upstreams/edited/resume").send();
        assertThat(bank.calls("stranded")).isEmpty();
        gateway.reload(policy);

        assertThat(result(accepted).status()).isEqualTo(201);
    }

    private static void pause(String upstream) {
        assertThat(gateway.admin("POST", "/admin/upstreams/" + upstream + "/pause")
                        .json("{\"for\": \"1h\"}")
                        .send()
                        .status())
                .isEqualTo(200);
    }

    private static long queued() {
        return gateway.status()
                .getJsonObject("upstreams")
                .getJsonObject("serial")
                .getJsonObject("queue")
                .getLong("waiting");
    }

    private static Http pay(String target, String key) {
        return gateway.request("POST", target)
                .header("Sluice-Token", "batch-token-0123456789")
                .header("Idempotency-Key", key)
                .body("amount=100");
    }

    private static Http.Reply defer(String target, String key) {
        return pay(target, key).header("Prefer", "respond-async").send();
    }

    private static Http.Reply at(String method, Http.Reply accepted) {
        return gateway.request(method, accepted.header("Location"))
                .header("Sluice-Token", "batch-token-0123456789")
                .send();
    }

    private static Http.Reply result(Http.Reply accepted) {
        Await.until("it has a result", () -> at("GET", accepted).status() != 202);
        return at("GET", accepted);
    }
}
