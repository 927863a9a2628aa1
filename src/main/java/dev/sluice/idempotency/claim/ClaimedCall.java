package dev.sluice.idempotency.claim;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.BufferBudget;
import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.UnknownCause;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.FailureKind;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.Permit;
import dev.sluice.policy.model.Endpoint;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import java.util.Optional;

/**
 * A call that holds its key. As the guard of each attempt it has the store know of a write before it happens, and it
 * records the call's end before the caller hears of it. On the call's context.
 */
final class ClaimedCall implements Guard, Permit {
    private final Loop coordinator;
    private final Call call;
    private final KeyClaim claim;
    private final AnswerJudge judge;
    private final long lateAnswerMillis;
    private final BufferBudget buffers;
    private final Promise<Void> ended = Promise.promise();
    private UnknownCause cause = UnknownCause.BROKEN;
    private boolean marked;

    ClaimedCall(
            Loop coordinator,
            Call call,
            KeyClaim claim,
            AnswerJudge judge,
            long lateAnswerMillis,
            BufferBudget buffers) {
        this.coordinator = coordinator;
        this.call = call;
        this.claim = claim;
        this.judge = judge;
        this.lateAnswerMillis = lateAnswerMillis;
        this.buffers = buffers;
    }

    @Override
    public Future<Permit> acquire(Call attempt) {
        return Future.succeededFuture(this);
    }

    @Override
    public Future<Void> beforeWrite(Endpoint endpoint) {
        boolean writtenBefore = maybeSent();
        marked = true;
        return coordinator.call(call.context(), () -> claim.markSending(endpoint, writtenBefore));
    }

    @Override
    public boolean confirm() {
        return claim.mayWrite();
    }

    @Override
    public long lateAnswerMillis() {
        return lateAnswerMillis;
    }

    @Override
    public Future<Void> onResult(AttemptResult result) {
        if (result instanceof AttemptResult.Unknown unknown) {
            cause = unknown.kind() == FailureKind.TIMEOUT ? UnknownCause.TIMEOUT : UnknownCause.BROKEN;
            Optional.ofNullable(unknown.lateAnswer()).ifPresent(late -> late.onSuccess(this::answeredLate));
        } else if (result instanceof AttemptResult.NotSent notSent
                && marked
                && !maybeSent()
                && notSent.kind() != FailureKind.REFUSED) {
            marked = false;
            return coordinator.call(call.context(), claim::markQueued);
        }
        return DONE;
    }

    Future<Answer> answered(Answer answer) {
        return judge(answer).compose(verdict -> {
            if (answer.isEventStream() && verdict.outcome() == KeyPhase.EXECUTED) {
                return Future.succeededFuture(recording(answer));
            }
            return end(verdict).compose(certain -> {
                if (verdict.outcome() == KeyPhase.UNKNOWN && verdict.cause() == UnknownCause.BROKEN) {
                    return answer.body().ended().map(answer);
                }
                if (verdict.outcome() == KeyPhase.EXECUTED && !certain) {
                    answer.body().discard();
                    return Future.failedFuture(new Refusal(
                                    Problem.STATE_UNAVAILABLE,
                                    "The partner answered, but that could not be recorded in time, so the call may yet be cancelled.",
                                    1000)
                            .unknown());
                }
                if (verdict.outcome() == KeyPhase.UNKNOWN) {
                    answer.headers().set("Sluice-Outcome", "unknown");
                }
                return Future.succeededFuture(answer);
            });
        });
    }

    Future<Answer> failed(Throwable failure) {
        return end(maybeSent() ? Verdict.unknown(cause) : Verdict.notExecuted()).compose(certain -> {
            boolean unsent = certain && !maybeSent();
            return Future.failedFuture(!unsent && failure instanceof Refusal refusal ? refusal.unknown() : failure);
        });
    }

    /** An event stream reaches its caller as it comes, and is recorded when it has ended. */
    private Answer recording(Answer answer) {
        Answer head = new Answer(
                answer.status(),
                answer.reason(),
                MultiMap.caseInsensitiveMultiMap().addAll(answer.headers()),
                answer.body());
        Body body = new RecordingBody(
                answer.body(),
                buffers,
                copy -> end(copy.failed()
                                ? Verdict.unknown(UnknownCause.BROKEN)
                                : Verdict.executed(judge.kept(head, copy.result())))
                        .mapEmpty());
        return new Answer(answer.status(), answer.reason(), answer.headers(), body);
    }

    // The body is read at once, but a retry may be under way, and the call's own end is recorded first.
    private void answeredLate(Answer answer) {
        judge(answer).onSuccess(verdict -> {
            answer.body().discard();
            ended.future().onSuccess(recorded -> {
                if (verdict.outcome() != KeyPhase.FREE || isOnlyAttempt()) {
                    coordinator.execute(() -> claim.settleLate(verdict));
                }
            });
        });
    }

    private Future<Verdict> judge(Answer answer) {
        return judge.judge(answer, isOnlyAttempt(), claim.isDeduped());
    }

    private Future<Boolean> end(Verdict verdict) {
        long lastWriteAt = call.trace().lastWriteAt();
        return coordinator
                .call(call.context(), () -> claim.end(verdict, lastWriteAt))
                .andThen(recorded -> ended.complete());
    }

    private boolean isOnlyAttempt() {
        return call.trace().writes() <= 1 && !claim.isResend();
    }

    private boolean maybeSent() {
        return call.trace().writes() > 0;
    }
}
