package dev.sluice.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Body;
import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.AttemptResult.Answered;
import dev.sluice.pipeline.AttemptResult.NotSent;
import dev.sluice.pipeline.AttemptResult.Unknown;
import dev.sluice.policy.model.Endpoint;
import dev.sluice.testing.FakeContext;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.FakeTransport;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Walks every way out of an attempt. After each, every permit must have been told and released exactly once. */
class AttemptTest {
    private final Refusal refusal = new Refusal(Problem.RATE_LIMITED, "No.");

    private final FakeLoop loop = new FakeLoop();
    private final FakeTransport transport = new FakeTransport();
    private final List<ScriptedGuard> guards = List.of(new ScriptedGuard(), new ScriptedGuard(), new ScriptedGuard());
    private final List<RecordingPermit> permits = new ArrayList<>();
    private final List<AttemptResult> results = new ArrayList<>();
    private final CallerPresence presence = new CallerPresence();
    private final CallTrace trace = new CallTrace();
    private AttemptPlan plan = planWith(guards.get(1), guards.get(2));

    @AfterEach
    void eachPermitAndConnectionEndedOnce() {
        assertThat(results).hasSize(1);
        assertThat(permits)
                .allSatisfy(permit -> assertThat(List.of(permit.told.size(), permit.released.size()))
                        .containsExactly(1, 1));
        assertThat(transport.exchanges).allMatch(exchange -> exchange.givenBack == (exchange.request == null));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void aRefusalReleasesThePermitsBeforeIt(int refusing) {
        guards.get(refusing).granting = Future.failedFuture(refusal);
        start();
        assertThat(results).containsExactly(new NotSent(FailureKind.REFUSED, refusal));
        assertThat(permits).hasSize(refusing);
    }

    @Test
    void aGuardThatThrowsEndsTheAttemptUnsent() {
        plan = planWith(guards.get(1), call -> {
            throw new IllegalStateException();
        });
        start();
        assertNotSent(FailureKind.REFUSED);
    }

    @Test
    void aCallerThatLeavesWhileItWaitsIsNeverSent() {
        Promise<Void> slot = Promise.promise();
        guards.get(2).granting = slot.future();
        start();
        presence.leave();
        slot.complete();
        assertNotSent(FailureKind.CALLER_LEFT);
    }

    @Test
    void aCallerThatLeavesWhileItConnectsIsNeverSent() {
        transport.connecting = () -> {
            presence.leave();
            return Future.succeededFuture();
        };
        start();
        assertNotSent(FailureKind.CALLER_LEFT);
    }

    @Test
    void aPartnerThatCannotBeReachedWasNotSentTheCall() {
        transport.connecting = () -> Future.failedFuture(new Refusal(Problem.UPSTREAM_UNREACHABLE, "Down."));
        start();
        assertNotSent(FailureKind.UNREACHABLE);
    }

    @Test
    void nothingIsWrittenUnlessEachPermitHasStoredWhatItMust() {
        Promise<Void> stored = Promise.promise();
        guards.get(0).storing = stored.future();
        start();
        stored.fail(refusal);
        assertNotSent(FailureKind.REFUSED);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void oneLapseReleasesAllAndStartsAgain(int lapsing) {
        guards.get(lapsing).lapses = 1;
        start();
        assertThat(permits.subList(0, 3))
                .allMatch(permit -> !permit.released.get(0).written());
        answer();
        assertThat(permits).hasSize(6);
    }

    @Test
    void aConnectionThatClosedBeforeTheWriteIsReplaced() {
        Promise<Void> stored = Promise.promise();
        guards.get(0).storing = stored.future();
        start();
        transport.last().open = false;
        stored.complete();
        answer();
        assertThat(transport.exchanges).hasSize(2);
    }

    @Test
    void lapsesAfterTheMaxWaitAreBounded() {
        guards.get(2).lapses = Integer.MAX_VALUE;
        start();
        assertNotSent(FailureKind.LAPSED);
        assertThat(transport.exchanges).hasSize(Attempt.LATE_RESTARTS + 1);
    }

    @Test
    void aGuardThatAReloadAddsBindsACallThatIsAlreadyWaiting() {
        Promise<Void> slot = Promise.promise();
        guards.get(2).granting = slot.future();
        start();
        plan = planWith(guards.get(1), guards.get(2), call -> Future.failedFuture(refusal));
        slot.complete();
        assertNotSent(FailureKind.REFUSED);
    }

    @Test
    void soDoesAReloadThatRemovesItsRouteWhileItConnects() {
        transport.connecting = () -> {
            plan = null;
            return Future.succeededFuture();
        };
        start();
        assertNotSent(FailureKind.REFUSED);
    }

    @ParameterizedTest
    @EnumSource(
            value = FailureKind.class,
            names = {"STALE_CONNECTION", "BROKEN", "TIMEOUT"})
    void aWrittenCallWithNoAnswerIsUnknown(FailureKind kind) {
        start();
        transport.last().end(new Unknown(kind, refusal));
        assertThat(permits).allMatch(permit -> permit.released.get(0) instanceof Unknown);
        assertThat(trace.writes()).isOne();
    }

    @Test
    void aCallThatWasProvablyUnprocessedWasNotSentButSpendsItsSlot() {
        start();
        transport.last().end(new NotSent(FailureKind.UNPROCESSED, refusal));
        assertThat(results.get(0).written()).isTrue();
        assertThat(trace.writes()).isZero();
    }

    @Test
    void aCallerThatLeavesCancelsACallThatNoPermitFollows() {
        start();
        presence.leave();
        assertThat(((Unknown) results.get(0)).kind()).isEqualTo(FailureKind.CALLER_LEFT);
    }

    @Test
    void aPermitThatOutlastsTheCallerIsHeldUntilTheAnswer() {
        guards.get(2).outlastsCaller = true;
        start();
        presence.leave();
        assertThat(permits).allMatch(permit -> permit.released.isEmpty());
        answer();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void permitsAreHeldToTheEndOfTheBody(boolean whole) {
        Promise<Void> ended = Promise.promise();
        start();
        transport.last().answer(200, (Body) Proxy.newProxyInstance(
                Body.class.getClassLoader(), new Class<?>[] {Body.class}, (body, method, arguments) -> ended.future()));
        assertThat(results.size()).isOne();
        assertThat(permits).allMatch(permit -> permit.released.isEmpty());
        ended.handle(whole ? Future.succeededFuture() : Future.failedFuture(refusal));
        assertThat(permits).allMatch(permit -> whole == permit.released.get(0) instanceof Answered);
    }

    private void start() {
        var request =
                new Message(HttpMethod.POST, "/", MultiMap.caseInsensitiveMultiMap(), Buffer.buffer(), null, Map.of());
        var call = new Call(
                "id",
                request,
                FakeContext.on(loop),
                Priority.NORMAL,
                0,
                presence,
                List.of(guards.get(0)),
                false,
                trace);
        Attempt.run(loop, ignored -> Optional.ofNullable(plan).orElseThrow(() -> refusal), call, results::add);
    }

    private void answer() {
        transport.last().answer(200, Body.of(Buffer.buffer()));
        assertThat(results).singleElement().isInstanceOf(Answered.class);
        assertThat(transport.writes()).isOne();
    }

    private void assertNotSent(FailureKind kind) {
        assertThat(((NotSent) results.get(0)).kind()).isEqualTo(kind);
        assertThat(transport.writes()).isZero();
    }

    private AttemptPlan planWith(Guard... ofRoute) {
        return new AttemptPlan(List.of(ofRoute), transport, 1000, null);
    }

    private final class ScriptedGuard implements Guard {
        Future<Void> granting = Future.succeededFuture();
        Future<Void> storing = Future.succeededFuture();
        int lapses;
        boolean outlastsCaller;

        @Override
        public Future<Permit> acquire(Call call) {
            return granting.map(granted -> {
                permits.add(new RecordingPermit(this, new ArrayList<>(), new ArrayList<>()));
                return permits.get(permits.size() - 1);
            });
        }
    }

    private record RecordingPermit(ScriptedGuard guard, List<AttemptResult> told, List<AttemptResult> released)
            implements Permit {
        @Override
        public Future<Void> beforeWrite(Endpoint endpoint) {
            return guard.storing;
        }

        @Override
        public boolean confirm() {
            return guard.lapses-- <= 0;
        }

        @Override
        public boolean outlastsCaller() {
            return guard.outlastsCaller;
        }

        @Override
        public Future<Void> onResult(AttemptResult result) {
            told.add(result);
            return DONE;
        }

        @Override
        public void release(AttemptResult end) {
            released.add(end);
        }
    }
}
