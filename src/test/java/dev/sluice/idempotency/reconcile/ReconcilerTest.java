package dev.sluice.idempotency.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.BufferBudget;
import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.KeyRecords;
import dev.sluice.idempotency.claim.IdempotencyStage;
import dev.sluice.idempotency.claim.KeyReader;
import dev.sluice.idempotency.claim.RecordedKeyEvents;
import dev.sluice.idempotency.index.UsedKeyTable;
import dev.sluice.idempotency.queue.RecoveryWait;
import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.idempotency.store.BoundedRecords;
import dev.sluice.idempotency.store.MemoryRecordStore;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.pipeline.Attempt;
import dev.sluice.pipeline.AttemptPlan;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallTrace;
import dev.sluice.pipeline.CallerPresence;
import dev.sluice.pipeline.FailureKind;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.resilience.RetryStage;
import dev.sluice.testing.FakeContext;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.FakeTransport;
import dev.sluice.testing.FixedFleet;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The real stage, attempts, worker and reconciler of a single node, on a fake clock and a scripted partner. */
class ReconcilerTest {
    private static final String ASK = """
            {late-answer: 0, reconcile: {ask: 'GET /orders/{key}', executed: {status: 200, json: {/status: DONE}}, \
            not-executed: [{status: 404, json: {/code: NOT_FOUND}}, {json: {/gone: true}}], not-executed-after: 1min, for: 1h%s}}""";
    private static final String CANCEL =
            "{reconcile: {cancel: {request: POST /cancel, json: {id: '{key}'}}, cancelled: {json: {/ok: true}}}}";
    private static final String NOT_FOUND = "{\"code\": \"NOT_FOUND\"}";
    private static final String DONE = "{\"status\": \"DONE\"}";

    private final FakeLoop loop = new FakeLoop();
    private final Context context = FakeContext.on(loop);
    private final FakeTransport payments = new FakeTransport();
    private final FakeTransport questions = new FakeTransport();
    private final RecordedKeyEvents events = new RecordedKeyEvents();
    private final List<Long> askedAt = new ArrayList<>();
    private KeyRecords records;
    private Stage stage;

    @Test
    void anExecutedCallIsSettledWithinTwoSeconds() {
        start(ASK.formatted(""));
        partnerAnswers(200, DONE);
        lose("order");
        loop.advance(2000);
        assertThat(repeat("order")).isEqualTo("already-executed");
        assertThat(events.seen).containsExactly("unknown timeout", "ASK executed");
    }

    @Test
    void theAnswerToTheAskCanBeReplayed() {
        start(ASK.formatted(", replay: true"));
        partnerAnswers(200, DONE);
        lose("order");
        loop.advance(2000);
        Answer replay = pay("order").result();
        assertThat(List.of(
                        replay.body().whole().toString(),
                        replay.headers().get("Sluice-Replayed"),
                        replay.headers().get("Sluice-Reconciled")))
                .containsExactly(DONE, "true", "true");
    }

    @Test
    void notFoundFreesAKeyOnlyWhenItWasAskedLateEnough() {
        start(ASK.formatted(""));
        partnerAnswers(404, NOT_FOUND);
        lose("order");
        loop.advance(59_900);
        assertThat(repeat("order")).isEqualTo("outcome-unknown");
        loop.advance(1000);
        assertThat(repeat("order")).isEqualTo("sent");
        assertThat(askedAt).hasSize(6);
    }

    @Test
    void anEarlyQuestionWhoseAnswerComesLateFreesNothing() {
        start(ASK.formatted(""));
        lose("order");
        loop.advance(100_000);
        questions.last().answer(404, Body.of(Buffer.buffer(NOT_FOUND)));
        assertThat(repeat("order")).isEqualTo("outcome-unknown");
        assertThat(questions.writes()).isOne();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            500 | {"gone": true}
            429 | {"gone": true}
            401 | {"gone": true}
            404 | <html>Not Found</html>
            404 | ''
            404 | {"code": "NOT_FOUND"
            200 | {"status": "IN_PROGRESS"}
            200 | {"status": "DONE", "gone": true}
            """)
    void doubtSettlesNothingAndInTheEndWaitsForAnOperator(int status, String body) {
        start(ASK.formatted(""));
        partnerAnswers(status, body);
        lose("order");
        loop.advance(3_500_000);
        assertThat(records.worker().backlog().lists()).hasSize(1);
        loop.advance(200_000);
        assertThat(repeat("order")).isEqualTo("outcome-unknown");
        assertThat(events.seen).containsExactly("unknown timeout", "operator");
        assertThat(records.worker().backlog().lists()).isEmpty();
        assertThat(askedAt).hasSizeBetween(15, 22);
        assertThat(askedAt.get(14) - askedAt.get(13)).isBetween(300_000L, 301_000L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"<html><body>nginx</body></html>", "<!DOCTYPE html><title>404</title>", "\uFEFF\n<HTML>"})
    void aProxysPageIsNotBelievedEvenUnderABareStatus(String page) {
        start("{reconcile: {ask: 'GET /orders/{key}', executed: 200, not-executed: 404, not-executed-after: 1s}}");
        partnerAnswers(404, page);
        lose("order");
        loop.advance(60_000);
        assertThat(repeat("order")).isEqualTo("outcome-unknown");
    }

    @Test
    void anotherAccountsNotFoundSettlesNothing() {
        start(ASK.formatted(""));
        partnerAnswers(404, NOT_FOUND);
        lose("order");
        questions.endpoint =
                KeyFixtures.upstream("on", "headers: {Authorization: test-key}").endpoint();
        loop.advance(600_000);
        assertThat(repeat("order")).isEqualTo("outcome-unknown");

        questions.endpoint = payments.endpoint;
        loop.advance(600_000);
        assertThat(repeat("order")).isEqualTo("sent");
    }

    @Test
    void aResendsConflictIsNoFinalAnswerThoughTheWindowClosesBeforeItComes() {
        start("{partner-dedupes: 10s}", "retries: 0");
        lose("order");
        Future<Answer> resent = pay("order");
        loop.advance(10_000);
        payments.last().answer(409, Body.of(Buffer.buffer("in progress")));
        loop.advance(0);

        assertThat(resent.result().headers().get("Sluice-Outcome")).isEqualTo("unknown");
    }

    @Test
    void aWorkerThatStopsAwaitsTheAnswerToItsCancel() {
        start(CANCEL);
        lose("order");
        loop.advance(2000);
        Future<Void> stopped = records.worker().stop();
        assertThat(stopped.isComplete()).isFalse();

        questions.last().answer(200, Body.of(Buffer.buffer("{\"ok\": true}")));
        loop.advance(0);
        assertThat(stopped.succeeded()).isTrue();
        assertThat(repeat("order")).isEqualTo("cancelled");
    }

    @Test
    void aCallThatCarriedACredentialIsNeverFoundNotExecuted() {
        start(ASK.formatted(""));
        partnerAnswers(404, NOT_FOUND);
        lose("order", "Authorization", "Basic own", "Stripe-Account", "acct_1");
        loop.advance(600_000);
        assertThat(events.seen).containsExactly("unknown timeout");
        assertThat(questions.last().request.headers().entries())
                .extracting(Object::toString)
                .containsExactly("stripe-account=acct_1");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"a/../b|a%2F..%2Fb", "a?b#c|a%3Fb%23c", "50%|50%25", "\"a\"|%22a%22"})
    void aKeyStaysOneSegmentOfThePath(String key, String segment) {
        start(ASK.formatted(""));
        lose(key);
        loop.advance(2000);
        assertThat(questions.last().request.target()).isEqualTo("/orders/" + segment);
    }

    @Test
    void aKeyThatCannotBeAskedAboutWaitsForAnOperator() {
        start(ASK.formatted(""));
        lose("..");
        loop.advance(10_000);
        assertThat(questions.writes()).isZero();
        assertThat(records.worker().backlog()).isEqualTo(new RecordStore.Backlog(1, List.of(), Map.of()));
    }

    @Test
    void aLateAnswerThatComesFirstStopsTheCancel() {
        start(CANCEL);
        lose("order").complete(answer(201, "paid"));
        loop.advance(10_000);
        assertThat(pay("order").result().body().whole()).hasToString("paid");
        assertThat(questions.writes()).isZero();
    }

    @Test
    void onceACancelMayBeWrittenNeitherALateAnswerNorAnOperatorSettlesTheKey() {
        start(CANCEL);
        Promise<Answer> late = lose("order");
        loop.advance(2000);
        late.complete(answer(201, "paid"));
        loop.advance(20_000);
        assertThat(resolve("order")).isEqualTo(UnknownOutcomes.Resolution.IN_PROGRESS);
        assertThat(repeat("order")).isEqualTo("outcome-unknown");

        questions.last().answer(200, Body.of(Buffer.buffer("{\"ok\": true}")));
        assertThat(repeat("order")).isEqualTo("cancelled");
        assertThat(resolve("order")).isEqualTo(UnknownOutcomes.Resolution.NOT_FOUND);
        assertThat(questions.writes()).isOne();
    }

    @Test
    void anAskThatAnOperatorHasOvertakenDoesNotTouchTheNextPayment() {
        start(ASK.formatted(""));
        lose("order");
        loop.advance(2000);
        FakeTransport.FakeExchange overtaken = questions.last();
        assertThat(resolve("order")).isEqualTo(UnknownOutcomes.Resolution.RESOLVED);
        lose("order");
        overtaken.answer(200, Body.of(Buffer.buffer(DONE)));
        assertThat(repeat("order")).isEqualTo("outcome-unknown");
    }

    @Test
    void aBacklogIsWorkedOffAFewAtATimeAndWithinHalfOfALongWindow() {
        start(ASK.formatted(""), "limits: [6000/min]");
        List<Integer> underWay = new ArrayList<>(List.of(0));
        questions.onWrite = question -> {
            askedAt.add(loop.millis());
            underWay.add(underWay.get(underWay.size() - 1) + 1);
            loop.schedule(50, () -> {
                underWay.add(underWay.get(underWay.size() - 1) - 1);
                question.answer(200, Body.of(Buffer.buffer(DONE)));
            });
        };
        IntStream.range(0, 10_000).forEach(i -> lose("order-" + i));
        loop.advance(300_000);
        assertThat(records.worker().backlog().unknown()).isZero();
        assertThat(askedAt).hasSize(10_000);
        assertThat(Collections.max(underWay)).isLessThanOrEqualTo(32);
        assertThat(askedAt.stream().filter(at -> at < 60_000).count()).isLessThanOrEqualTo(3000);
    }

    @Test
    void aPartnerThatStaysDownIsAskedRarelyHoweverManyKeysWait() {
        start(ASK.formatted(""));
        partnerAnswers(503, "down");
        IntStream.range(0, 2000).forEach(i -> lose("order-" + i));
        loop.advance(600_000);
        assertThat(askedAt).hasSizeLessThan(150);

        partnerAnswers(200, DONE);
        loop.advance(400_000);
        assertThat(records.worker().backlog().unknown()).isZero();
    }

    private void start(String idempotency, String... lines) {
        Upstream upstream = KeyFixtures.upstream(idempotency, lines);
        payments.endpoint = upstream.endpoint();
        questions.endpoint = upstream.endpoint();
        Route route = upstream.routes().get(0);
        var store = new MemoryRecordStore("pg", loop, new BoundedRecords(loop, 64 << 20));
        var backend = new KeyRecords.Backend(
                store,
                null,
                null,
                new UsedKeyTable(0),
                new RecoveryWait(loop, null),
                () -> UUID.randomUUID().toString());
        records = new KeyRecords("pg", loop, backend, new FixedFleet(1), this::ask, events);
        records.follow(upstream);
        records.start();
        var plan = new AttemptPlan(List.of(), payments, 1000, null);
        Stage attempts =
                new RetryStage(loop, upstream, route, request -> plan, new SimpleMeterRegistry().counter("retries"));
        stage = new IdempotencyStage(
                loop,
                records.claims(),
                new KeyReader(upstream, route, route.idempotency(), 0),
                100,
                new BufferBudget(1 << 20),
                attempts,
                attempts);
    }

    private Future<AttemptResult> ask(String upstream, Message request, Guard guard) {
        var plan = new AttemptPlan(List.of(guard), questions, 1000, null);
        return Future.future(result -> Attempt.run(loop, again -> plan, call(request), result::complete));
    }

    private void partnerAnswers(int status, String body) {
        questions.onWrite = question -> {
            askedAt.add(loop.millis());
            loop.schedule(10, () -> question.answer(status, Body.of(Buffer.buffer(body))));
        };
    }

    /** Sends a payment that times out, and gives what brings its late answer. */
    private Promise<Answer> lose(String key, String... headers) {
        Promise<Answer> late = Promise.promise();
        pay(key, headers);
        payments.last()
                .end(new AttemptResult.Unknown(
                        FailureKind.TIMEOUT, new Refusal(Problem.UPSTREAM_TIMEOUT, "Silent."), late.future()));
        loop.advance(0);
        return late;
    }

    private Future<Answer> pay(String key, String... headers) {
        Message request = KeyFixtures.call("amount=1", headers).message();
        request.headers().add("Idempotency-Key", key);
        Promise<Answer> answer = Promise.promise();
        stage.call(call(request)).subscribe().with(answer::complete, answer::fail);
        loop.advance(0);
        return answer.future();
    }

    private String repeat(String key) {
        long before = payments.writes();
        Future<Answer> answer = pay(key);
        return payments.writes() > before
                ? "sent"
                : ((Refusal) answer.cause()).problem().code();
    }

    private UnknownOutcomes.Resolution resolve(String key) {
        return records.unknownOutcomes()
                .resolveKeys(List.of(key), new UnknownOutcomes.Ruling(false, null, ""))
                .result()
                .get(0);
    }

    private Call call(Message request) {
        return new Call(
                "id",
                request,
                context,
                Priority.NORMAL,
                loop.millis(),
                new CallerPresence(),
                List.of(),
                false,
                new CallTrace());
    }

    private static Answer answer(int status, String body) {
        return new Answer(status, null, MultiMap.caseInsensitiveMultiMap(), Body.of(Buffer.buffer(body)));
    }
}
