package dev.sluice.idempotency.claim;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.StoredAnswers;
import dev.sluice.idempotency.record.UnknownCause;
import dev.sluice.policy.match.AnswerSample;
import dev.sluice.policy.model.IdempotencySettings;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads what one route's answers mean for their keys. On the call's context. */
final class AnswerJudge {
    private final IdempotencySettings rules;

    AnswerJudge(IdempotencySettings rules) {
        this.rules = rules;
    }

    /**
     * Reads as much of the body as the verdict needs, but none of an event stream. It never fails.
     *
     * @param onlyAttempt whether no other attempt with this key may have been acted on
     * @param deduped whether the partner would take another call with the key for a repeat
     */
    Future<Verdict> judge(Answer answer, boolean onlyAttempt, boolean deduped) {
        int status = answer.status();
        boolean needsBody = rules.releaseMatches().needsBody(status, answer.headers())
                || rules.unknownMatches().needsBody(status, answer.headers());
        Future<AnswerSample> read = needsBody && !answer.isEventStream()
                ? AnswerSample.read(answer)
                : Future.succeededFuture(AnswerSample.of(answer));
        return read.compose(sample -> {
            if (rules.releaseMatches().matches(sample)) {
                // It speaks for its own attempt only.
                return Future.succeededFuture(
                        onlyAttempt ? Verdict.notExecuted() : Verdict.unknown(UnknownCause.INCONCLUSIVE_ANSWER));
            }
            boolean inconclusive = rules.unknownMatches().matches(sample);
            // After an earlier attempt these may mean "still in progress", even if the window has closed meanwhile.
            if ((deduped || !onlyAttempt) && (inconclusive || status == 409 || status >= 500)) {
                return Future.succeededFuture(Verdict.unknown(UnknownCause.INCONCLUSIVE_ANSWER));
            }
            Function<Buffer, Verdict> verdict = inconclusive ? Verdict::inconclusive : Verdict::executed;
            return answer.isEventStream()
                    ? Future.succeededFuture(verdict.apply(IdempotencyRecord.NO_ANSWER))
                    : readWhole(answer, verdict);
        });
    }

    /** What is stored of an answer with this body, which is null if it was too long to hold. */
    Buffer kept(Answer answer, @Nullable Buffer body) {
        return !rules.storeAnswer() || body == null || body.length() > StoredAnswers.LARGEST
                ? IdempotencyRecord.NO_ANSWER
                : StoredAnswers.encode(answer, body);
    }

    private Future<Verdict> readWhole(Answer answer, Function<Buffer, Verdict> verdict) {
        Body body = answer.body();
        return body.readAhead(StoredAnswers.LARGEST)
                .transform(read -> Future.succeededFuture(
                        body.ended().failed()
                                ? Verdict.unknown(UnknownCause.BROKEN)
                                : verdict.apply(kept(answer, body.whole()))));
    }
}
