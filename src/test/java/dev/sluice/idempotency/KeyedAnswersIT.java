package dev.sluice.idempotency;

import static dev.sluice.idempotency.ChargingPartner.pay;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import io.vertx.core.json.JsonObject;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which of a partner's answers end a key, and what an operator can do about the rest. Two replicas share one Redis. */
class KeyedAnswersIT {
    @AutoClose
    private static final Partner LOOKUPS =
            new Partner(call -> call.reply(call.target().contains("booked") ? 200 : 503, "{\"status\": \"DONE\"}"));

    @AutoClose
    private static final PaymentRig RIG = new PaymentRig("""
            upstreams:
              pg:
                url: BANK_URL
                breaker: off
                routes:
                  - match: POST /payments
                    idempotency:
                      release-on: [401, {status: 200, json: {/error: THROTTLED}}]
                      unknown-on: [5xx, {status: 422, json: {/code: 704}}]
                  - {match: POST /slow, timeout: 500ms, idempotency: {late-answer: 50s}}
                  - {match: POST /private, idempotency: {store-answer: false}}
                  - {match: POST /merchants, idempotency: {per: "header:Merchant"}}
                  - {match: POST /locked, one-at-a-time: lock, idempotency: on}
                  - {match: POST /signed, idempotency: {compare: ["json:/amount"], partner-header: Request-Id, partner-key: "signed-{key}"}}
                  - match: POST /asked
                    idempotency:
                      reconcile:
                        ask: {request: "GET /orders/{key}", upstream: lookups}
                        executed: {json: {/status: DONE}}
              lookups:
                url: %s
                headers: {Authorization: Basic secret}
                unmatched: refuse
                limits: [100/s]
                routes: [{match: GET /other}]
            """.formatted(LOOKUPS.url()));

    private final ChargingPartner bank = RIG.bank;
    private final Gateway one = RIG.one;
    private final Gateway two = RIG.two;

    @BeforeAll
    static void start() {
        RIG.start();
    }

    @ParameterizedTest
    @CsvSource({"504, gateway timeout", "422, '{\"code\": 704}'"})
    void anAnswerThatSaysNothingIsReplayedAndListedAsUnknown(int status, String body) {
        String key = "inconclusive-" + status;
        bank.on(key, call -> call.reply(status, body));
        for (Gateway gateway : List.of(one, two)) {
            Http.Reply reply = pay(gateway, "/payments", key).send();
            assertThat(List.of(reply.verdict(), reply.text(), reply.header("Sluice-Outcome")))
                    .containsExactly("" + status, body, "unknown");
        }
        assertThat(bank.calls(key)).hasSize(1);
        assertThat(ChargingPartner.unknownOutcome(two, key).orElseThrow().getString("cause"))
                .isEqualTo("inconclusive-answer");
    }

    @Test
    void aSuccessThatMeansThrottledLeavesTheKeyFree() {
        bank.on("throttled", call -> call.reply(200, "{\"error\": \"THROTTLED\"}"));
        pay(one, "/payments", "throttled").send();
        bank.on("throttled", ChargingPartner::charge);
        assertThat(pay(two, "/payments", "throttled").send().status()).isEqualTo(201);
    }

    @Test
    void anAnswerNeedNotBeKept() {
        assertThat(pay(one, "/private", "private").send().status()).isEqualTo(201);
        assertThat(pay(two, "/private", "private").send().verdict()).isEqualTo("409 already-executed unknown");
    }

    @Test
    void onlyTheComparedPartsMustBeTheSameAndThePartnerGetsItsOwnKey() {
        Function<String, Http.Reply> signed = body -> one.request("POST", "/pg/signed")
                .header("Idempotency-Key", "42")
                .json(body)
                .send();
        String first = signed.apply("{\"amount\": 1, \"time\": 1}").text();
        assertThat(signed.apply("{\"amount\": 1, \"time\": 2}").text()).isEqualTo(first);
        assertThat(signed.apply("{\"amount\": 2, \"time\": 1}").status()).isEqualTo(422);
        assertThat(bank.calls("42"))
                .extracting(call -> call.header("Request-Id"))
                .containsExactly("signed-42");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/payments", "/locked"})
    void anEventStreamPassesAsItComesAndIsReplayedWholeEvenIfItsCallerLeft(String path) throws IOException {
        String key = "stream" + path;
        bank.on(
                key,
                call -> call.response()
                        .setChunked(true)
                        .putHeader("Content-Type", "text/event-stream")
                        .write("data: 1\n\n"));
        try (Socket caller = new Socket(InetAddress.getLoopbackAddress(), one.port())) {
            caller.setSoTimeout(30_000);
            String request = "POST /pg" + path + " HTTP/1.1\r\nHost: x\r\nIdempotency-Key: " + key
                    + "\r\nContent-Length: 10\r\n\r\namount=100";
            caller.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
            assertThat(new BufferedReader(new InputStreamReader(caller.getInputStream(), StandardCharsets.US_ASCII))
                            .lines()
                            .anyMatch("data: 1"::equals))
                    .isTrue();
        }
        bank.awaitCall(key).response().end("data: 2\n\n");
        assertThat(pay(two, path, key).send().text()).isEqualTo("data: 1\n\ndata: 2\n\n");
        assertThat(bank.calls(key)).hasSize(1);
    }

    @Test
    void aKeyThatNoRouteProtectsIsCountedAndNamed() {
        pay(one, "/v1/payments", "unprotected").send();
        assertThat(one.metric("sluice_unprotected_keys_total", "upstream=\"pg\""))
                .isOne();
        assertThat(one.admin("GET", "/admin/overview").send().text()).contains("that no keyed route protects");
    }

    @Test
    void aLateAnswerSettlesTheKey() {
        bank.hold("late");
        assertThat(pay(one, "/slow", "late").send().verdict()).isEqualTo("504 upstream-timeout unknown");
        assertThat(pay(two, "/slow", "late").send().verdict()).isEqualTo("409 outcome-unknown unknown");
        bank.awaitCall("late").reply(201, "paid");
        Await.until(
                "it is replayed", () -> pay(two, "/slow", "late").send().text().equals("paid"));
        Await.untilPasses(() -> assertThat(one.metric("sluice_settled_seconds_count", "by=\"late-answer\""))
                .isOne());
    }

    @Test
    void thePartnerIsAskedOnAnotherHostAndOnlyKeysThatNeedAPersonRaiseTheAlert() {
        for (String key : List.of("booked/1", "pending")) {
            bank.on(key, Partner.Seen::drop);
            pay(one, "/asked", key).header("Stripe-Account", "acct_1").send();
        }
        Await.until(
                "one is settled",
                () -> ChargingPartner.unknownOutcome(two, "booked/1").isEmpty());
        assertThat(LOOKUPS.calls("/orders/booked%2F1").get(0))
                .extracting(call -> call.header("Authorization"), call -> call.header("Stripe-Account"))
                .containsExactly("Basic secret", "acct_1");
        Await.until(
                "the other has been asked about",
                () -> ChargingPartner.unknownOutcome(two, "pending")
                                .orElseThrow()
                                .getJsonObject("last-ask")
                                .getInteger("status")
                        == 503);
        assertThat(two.metric("sluice_reconciling")).isOne();
        assertThat(two.metric("sluice_unknown_outcomes"))
                .isEqualTo(ChargingPartner.unknownOutcomes(two).size() - 1);
    }

    @Test
    void anOperatorFindsKeysAsTheyWereSentAndResolvesManyAtOnce() {
        for (String pair : List.of("a:twice", "b:twice", "a:free me", "a:statement")) {
            bank.on(pair.substring(2), Partner.Seen::drop);
            ofMerchant(pair).send();
        }
        assertThat(two
                        .admin("GET", "/admin/upstreams/pg/unknown-outcomes?key=twice")
                        .send()
                        .json()
                        .getJsonArray("unknown-outcomes")
                        .stream())
                .extracting(entry -> ((JsonObject) entry).getString("per"))
                .containsExactlyInAnyOrder("a", "b");

        assertThat(resolve(
                        "{\"keys\": [\"twice\", \"free me\", \"absent\"], \"outcome\": \"not-executed\", \"note\": \"ticket\\n7\"}")
                        .json()
                        .getJsonArray("results")
                        .stream())
                .extracting(entry -> ((JsonObject) entry).getString("result"))
                .containsExactly("ambiguous", "resolved", "not-found");
        resolve(
                "{\"keys\": [\"statement\"], \"outcome\": \"executed\", \"answer\": {\"status\": 201, \"headers\": {\"Id\": \"7\"}, \"body\": \"결제\"}}");

        bank.on("free me", ChargingPartner::charge);
        assertThat(ofMerchant("a:free me").send().status()).isEqualTo(201);
        assertThat(ofMerchant("a:statement").send())
                .extracting(Http.Reply::status, reply -> reply.header("Id"), Http.Reply::text)
                .containsExactly(201, "7", "결제");
        Await.until(
                "the note is an event",
                () -> one.admin("GET", "/admin/events?kind=resolve")
                        .send()
                        .text()
                        .contains("Note: ticket 7"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'outcome': 'executed'}",
                "{'keys': [], 'outcome': 'executed'}",
                "{'keys': [1], 'outcome': 'executed'}",
                "{'keys': ['a'], 'ids': ['a'], 'outcome': 'executed'}",
                "{'keys': ['a', 'b'], 'outcome': 'executed', 'answer': {'status': 200}}",
                "{'keys': ['a'], 'outcome': 'not-executed', 'answer': {'status': 200}}",
                "{'keys': ['a'], 'outcome': 'executed', 'answer': {'status': 200, 'headers': {'A': 'b\\nC: d'}}}",
                "{'keys': ['a'], 'outcome': 'executed', 'answer': {'status': 200, 'headers': {'Transfer-Encoding': 'chunked'}}}"
            })
    void aResolutionThatCannotBeMeantIsRefused(String body) {
        assertThat(resolve(body.replace('\'', '"')).status()).isEqualTo(400);
    }

    private Http ofMerchant(String merchantAndKey) {
        return pay(one, "/merchants", merchantAndKey.substring(2)).header("Merchant", merchantAndKey.substring(0, 1));
    }

    private Http.Reply resolve(String body) {
        return two.admin("POST", "/admin/upstreams/pg/unknown-outcomes/resolve")
                .json(body)
                .send();
    }
}
