package dev.sluice.idempotency;

import static dev.sluice.idempotency.ChargingPartner.pay;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Http.Reply;
import dev.sluice.testing.Partner.Seen;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.nio.charset.Charset;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keys and locks on two replicas, while Redis is well. */
class PaymentsIT {
    @AutoClose
    private static final PaymentRig RIG = new PaymentRig("""
            upstreams:
              pg:
                url: BANK_URL
                max-wait: 20s
                breaker: off
                headers: {X-Api-Key: "${API_KEY}"}
                routes:
                  - match: POST /payments
                    idempotency: {required: true}
                  - match: POST /optional
                    idempotency: on
                  - match: POST /scarce
                    limits: [1/h]
                    idempotency: on
                  - match: POST /deduped
                    retries: 0
                    idempotency: {partner-dedupes: 1h}
                  - match: POST /retried
                    idempotency: {partner-dedupes: 1h}
                  - match: POST /retried-alone
                    one-at-a-time: retried
                    max-wait: 0
                    idempotency: {partner-dedupes: 1h}
                  - match: POST /form
                    idempotency: {key: "form:order", partner-header: Idempotency-Key}
                  - match: POST /json
                    idempotency: {key: "json:/order/id", required: true}
                  - match: POST /locked/{name}
                    one-at-a-time: "{name}"
                  - match: POST /settlements/{batch}
                    one-at-a-time: settlement
                    idempotency: {key: "path:batch"}
            """);

    private final ChargingPartner bank = RIG.bank;
    private final Gateway one = RIG.one;
    private final Gateway two = RIG.two;

    @BeforeAll
    static void start() {
        RIG.one.env("API_KEY", "first");
        RIG.two.env("API_KEY", "rotated");
        RIG.start();
    }

    @Test
    void duplicatesOnTwoReplicasChargeOnceAndGetTheSameBytes() {
        byte[] bytes = new byte[300_000];
        new Random(1).nextBytes(bytes);
        bank.on(
                "dup",
                call -> call.after(500, () -> {
                    call.response()
                            .headers()
                            .add("Set-Cookie", "a=1")
                            .add("Set-Cookie", "b=2")
                            .add("X-Note", "caf\u00e9: x")
                            .add("X-Empty", "");
                    call.response().setStatusCode(402).setChunked(true).end(Buffer.buffer(bytes));
                }));

        List<Reply> replies = Http.times(40, i -> pay(i % 2 == 0 ? one : two, "/payments", "dup"));

        assertThat(bank.calls("dup")).hasSize(1);
        assertThat(replies).allSatisfy(reply -> {
            assertThat(reply.verdict()).isEqualTo("402");
            assertThat(reply.body().getBytes()).isEqualTo(bytes);
            assertThat(reply.headers().getAll("Set-Cookie")).containsExactly("a=1", "b=2");
            assertThat(reply.header("X-Note") + reply.header("X-Empty")).isEqualTo("caf\u00e9: x");
        });
        assertThat(replies)
                .filteredOn(reply -> "true".equals(reply.header("Sluice-Replayed")))
                .hasSize(39);
        assertThat(replies).extracting(reply -> reply.header("Sluice-Call-Id")).doesNotHaveDuplicates();
    }

    @Test
    void aKeyCannotBeUsedForAnotherCall() {
        pay(one, "/payments", "reused").send();

        assertThat(Stream.of(
                        pay(two, "/payments", "reused").body("amount=200"),
                        pay(two, "/payments?x", "reused"),
                        pay(two, "/optional", "reused"),
                        pay(two, "/payments", "reused").header("Authorization", "Basic other")))
                .allSatisfy(call -> assertThat(call.send().verdict()).isEqualTo("422 key-reused unknown"));
        assertThat(bank.calls("reused")).hasSize(1);
    }

    @Test
    void aCallWithoutAKeyPassesUnlessOneIsRequired() {
        assertThat(one.post("/pg/payments", "x").verdict()).isEqualTo("400 key-required not-sent");
        assertThat(one.post("/pg/optional", "x").text())
                .startsWith("charge-")
                .isNotEqualTo(one.post("/pg/optional", "x").text());
    }

    @Test
    void aCallRunsOnWhenItsCallerLeaves() {
        bank.hold("left");
        Http payment = pay(one, "/payments", "left");
        Future<Reply> left = payment.start();
        Seen call = bank.awaitCall("left");
        payment.leave();
        assertThat(Await.result(left).status()).isZero();
        assertThat(pay(two, "/payments", "left")
                        .header("Sluice-Max-Wait", "50ms")
                        .send()
                        .verdict())
                .isEqualTo("409 in-progress unknown");

        call.reply(201, "paid");

        assertThat(pay(two, "/payments", "left").send().text()).isEqualTo("paid");
    }

    @Test
    void aRefusalOrAReleasingStatusLeavesTheKey() {
        pay(one, "/scarce", "spender").send();
        assertThat(pay(one, "/scarce", "kept").send().verdict()).isEqualTo("429 rate-limited not-sent");
        bank.on("kept", call -> call.reply(401, "expired"));
        assertThat(pay(two, "/payments", "kept").send().verdict()).isEqualTo("401");

        bank.on("kept", ChargingPartner::charge);

        assertThat(pay(one, "/payments", "kept")
                        .header("Authorization", "Bearer new")
                        .send()
                        .verdict())
                .isEqualTo("201");
    }

    @ParameterizedTest
    @CsvSource({"1048576, 201", "1048577, 409 already-executed unknown", "5000000, 409 already-executed unknown"})
    void anAnswerTooLargeToKeepStillPassesAndUsesUpItsKey(int size, String repeat) {
        bank.on("size" + size, call -> call.reply(201, "x".repeat(size)));

        assertThat(pay(one, "/payments", "size" + size).send().body().length()).isEqualTo(size);

        assertThat(pay(two, "/payments", "size" + size).send().verdict()).isEqualTo(repeat);
        assertThat(bank.calls("size" + size)).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"executed, not-executed, 409 already-executed unknown, 1", "not-executed, executed, 201, 2"})
    void anOperatorResolvesAnUnknownOutcome(String outcome, String opposite, String then, int charges) {
        bank.on(outcome, Seen::drop);
        Reply broke = pay(one, "/payments", outcome).send();
        bank.on(outcome, ChargingPartner::charge);
        assertThat(broke.verdict()).isEqualTo("502 upstream-broke unknown");
        assertThat(pay(two, "/payments", outcome).send().verdict()).isEqualTo("409 outcome-unknown unknown");
        JsonObject listed = ChargingPartner.unknownOutcome(two, outcome).orElseThrow();
        assertThat(listed.getMap())
                .containsEntry("route", "POST /payments")
                .containsEntry("call-id", broke.header("Sluice-Call-Id"))
                .containsKey("caller");
        assertThat(Instant.parse(listed.getString("sent-at")))
                .isBetween(Instant.now().minusSeconds(120), Instant.now());
        awaitGauge();

        assertThat(ChargingPartner.resolve(two, listed.getString("id"), "maybe"))
                .isEqualTo(400);
        assertThat(ChargingPartner.resolve(two, "no-such-id", outcome)).isEqualTo(404);
        assertThat(ChargingPartner.resolve(two, listed.getString("id"), outcome))
                .isEqualTo(200);
        assertThat(ChargingPartner.resolve(one, listed.getString("id"), outcome))
                .isEqualTo(200);
        assertThat(ChargingPartner.resolve(one, listed.getString("id"), opposite))
                .isEqualTo(409);

        assertThat(ChargingPartner.unknownOutcome(one, outcome)).isEmpty();
        awaitGauge();
        assertThat(pay(one, "/payments", outcome).send().verdict()).isEqualTo(then);
        assertThat(bank.calls(outcome)).hasSize(charges);
    }

    @Test
    void aCutAnswerIsUnknown() {
        bank.on(
                "cut",
                call -> call.response()
                        .putHeader("Content-Length", "100")
                        .write("half")
                        .onComplete(sent -> call.after(50, call::drop)));

        assertThat(pay(one, "/payments", "cut").send().verdict()).isEqualTo("502 upstream-broke unknown");
        assertThat(pay(two, "/payments", "cut").send().verdict()).isEqualTo("409 outcome-unknown unknown");
    }

    @Test
    void aPartnerThatDedupesIsAskedAgainUntilItGivesAnAnswerToKeep() {
        bank.on("again", Seen::drop);
        assertThat(pay(one, "/deduped", "again").send().verdict()).isEqualTo("502 upstream-broke unknown");
        // A kept connection that breaks earns one more attempt, even under "retries: 0".
        int dropped = bank.calls("again").size();
        assertThat(pay(two, "/deduped", "again").send().verdict())
                .as("under another secret")
                .isEqualTo("409 outcome-unknown unknown");
        for (int status : List.of(409, 500, 401)) {
            bank.on("again", call -> call.reply(status, "not now"));
            assertThat(pay(one, "/deduped", "again").send().verdict()).isEqualTo("" + status);
            assertThat(ChargingPartner.unknownOutcome(one, "again")).isPresent();
        }

        bank.on("again", ChargingPartner::charge);

        assertThat(pay(one, "/deduped", "again").send().text())
                .startsWith("charge-")
                .isEqualTo(pay(two, "/deduped", "again").send().text());
        assertThat(bank.calls("again")).hasSize(dropped + 4);
        assertThat(ChargingPartner.unknownOutcome(one, "again")).isEmpty();
    }

    @Test
    void aReleasingStatusDoesNotSpeakForAnEarlierAttempt() {
        bank.on("mixed", first -> {
            bank.on("mixed", second -> second.reply(401, "expired"));
            first.drop();
        });

        assertThat(pay(one, "/retried", "mixed").send().verdict()).isEqualTo("401");

        assertThat(ChargingPartner.unknownOutcome(one, "mixed")).isPresent();
    }

    @Test
    void aLockOutlastsAnErrorThatFollowsAnUnknownAttempt() {
        bank.on("in-flight", first -> {
            bank.on("in-flight", second -> second.reply(409, "still working"));
            first.drop();
        });

        assertThat(pay(one, "/retried-alone", "in-flight").send().verdict()).isEqualTo("409");
        assertThat(pay(two, "/retried-alone", "next-batch").send().header("Sluice-Error"))
                .isEqualTo("locked");
    }

    @Test
    void aKeyComesFromAnEucKrForm() {
        String header = "%EC%A3%BC%EB%AC%B8-1";
        byte[] form = "order=주문-1&name=홍길동".getBytes(Charset.forName("EUC-KR"));
        bank.on(header, Seen::drop);

        List<Reply> replies = Http.times(
                2,
                i -> (i == 0 ? one : two)
                        .request("POST", "/pg/form")
                        .header("Content-Type", "application/x-www-form-urlencoded; charset=euc-kr")
                        .body(form));

        assertThat(Http.tally(replies)).containsOnlyKeys("502 upstream-broke unknown", "409 outcome-unknown unknown");
        assertThat(bank.calls(header))
                .singleElement()
                .satisfies(call -> assertThat(call.body().getBytes()).isEqualTo(form));
        assertThat(ChargingPartner.unknownOutcome(one, "주문-1")).isPresent();
    }

    @Test
    void aKeyComesFromAJsonPointer() {
        String body = "{\"order\": {\"id\": 7}}";

        assertThat(one.request("POST", "/pg/json").json(body).send().text())
                .startsWith("charge-")
                .isEqualTo(two.request("POST", "/pg/json").json(body).send().text());
    }

    @Test
    void aBodyThatHidesItsKeyIsRefused() {
        List<String> bodies = List.of(
                "{\"order\": {\"id\": 8",
                "[".repeat(5_000_000),
                "{\"order\":".repeat(500_000),
                "{\"order\":{\"id\":\"" + "k".repeat(8_000_000) + "\"}}",
                "{\"order\":{\"id\":8,\"id\":9}}",
                "\u0000\u0001");

        for (String body : bodies) {
            assertThat(pay(one, "/json", "hidden").json(body).send().verdict()).isEqualTo("400 bad-request not-sent");
        }
        assertThat(bank.calls("hidden")).isEmpty();
    }

    @Test
    void lockedCallsNeverOverlap() {
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();
        bank.on("turns", call -> {
            most.accumulateAndGet(inside.incrementAndGet(), Math::max);
            call.response().setChunked(true).write("x".repeat(100_000));
            call.after(20, () -> {
                inside.decrementAndGet();
                call.response().end();
            });
        });

        assertThat(Http.tally(Http.times(20, i -> pay(i % 2 == 0 ? one : two, "/locked/turns", "turns"))))
                .isEqualTo(Map.of("200", 20L));
        assertThat(most).hasValue(1);
    }

    @Test
    void aLockIsFreeOnceItsCallerHasTheAnswerButNotAfterAnUnknownOutcome() {
        for (int i = 0; i < 10; i++) {
            assertThat(pay(i % 2 == 0 ? one : two, "/locked/a", "free")
                            .header("Sluice-Max-Wait", "0")
                            .send()
                            .verdict())
                    .isEqualTo("201");
        }
        bank.on("broken", Seen::drop);

        assertThat(pay(one, "/locked/a", "broken").send().verdict()).isEqualTo("502 upstream-broke unknown");

        assertThat(pay(two, "/locked/a", "next")
                        .header("Sluice-Max-Wait", "300ms")
                        .send()
                        .verdict())
                .isEqualTo("409 locked not-sent");
        assertThat(pay(two, "/locked/b", "next").send().verdict()).isEqualTo("201");
    }

    @Test
    void aReplayNeedsNoLockAndALockedOutCallKeepsItsKey() {
        String paid = pay(one, "/settlements/1", "s1").send().text();
        bank.hold("s2");
        Future<Reply> slow = pay(one, "/settlements/2", "s2").start();
        Seen running = bank.awaitCall("s2");

        assertThat(pay(two, "/settlements/1", "s1").send().text()).isEqualTo(paid);
        assertThat(pay(two, "/settlements/3", "s3")
                        .header("Sluice-Max-Wait", "0")
                        .send()
                        .verdict())
                .isEqualTo("409 locked not-sent");

        ChargingPartner.charge(running);
        Await.result(slow);
        assertThat(pay(two, "/settlements/3", "s3").send().verdict()).isEqualTo("201");
    }

    @Test
    void theListTakesOnlySensiblePages() {
        for (String query : List.of("limit=0", "limit=1001", "offset=-1", "offset=x")) {
            assertThat(one.admin("GET", "/admin/upstreams/pg/unknown-outcomes?" + query)
                            .send()
                            .status())
                    .as(query)
                    .isEqualTo(400);
        }
        assertThat(one.admin("GET", "/admin/upstreams/none/unknown-outcomes")
                        .send()
                        .status())
                .isEqualTo(404);
    }

    private void awaitGauge() {
        int listed = ChargingPartner.unknownOutcomes(one).size();
        Await.until(
                "both gauges agree with the list",
                () -> Stream.of(one, two)
                        .allMatch(gateway -> gateway.metric("sluice_unknown_outcomes", "upstream=\"pg\"") == listed));
    }
}
