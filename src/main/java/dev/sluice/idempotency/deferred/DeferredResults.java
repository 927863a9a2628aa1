package dev.sluice.idempotency.deferred;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.Clock;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.claim.ClaimResult;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.RecordFacts;
import dev.sluice.idempotency.record.StoredAnswers;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.util.stream.Stream;

/** How a deferred call ends without being sent, and what its record means to its caller. */
final class DeferredResults {

    private DeferredResults() {}

    static Refusal expired() {
        return new Refusal(Problem.EXPIRED, "The call could not be sent within deferred.within. Its key is free.");
    }

    /** Ends an unsent call with an answer of Sluice's own. */
    static IdempotencyRecord refused(IdempotencyRecord unsent, Refusal refusal, Clock clock) {
        JsonObject stored = JsonObject.of("problem", refusal.problem().code(), "detail", refusal.detail());
        RecordFacts facts = unsent.facts()
                .edit()
                .set(Fact.REFUSAL, stored)
                .set(Fact.RESULT_GIVEN, refusal.problem() == Problem.WITHDRAWN ? true : null)
                .build();
        return unsent.undelivered(facts, IdempotencyRecord.NO_ANSWER, clock.millis() + Deferral.REPORTED_WITHIN_MILLIS);
    }

    /** Ends a call with the answer by which the partner said that it did nothing. */
    static IdempotencyRecord declined(IdempotencyRecord sent, Buffer answer, Clock clock) {
        return sent.undelivered(sent.facts(), answer, clock.millis() + Deferral.REPORTED_WITHIN_MILLIS);
    }

    static boolean hasEnded(IdempotencyRecord record) {
        return !record.phase().isRunning();
    }

    /** The result of a call that has ended. Throws it if it is a {@link Refusal}. */
    static Answer result(IdempotencyRecord ended) {
        if (!ended.phase().isFree()) {
            return ClaimResult.Replay.of(ended).answer();
        }
        if (ended.answer().length() > 0) {
            return StoredAnswers.replay(ended.answer());
        }
        JsonObject stored = ended.facts().object(Fact.REFUSAL);
        throw Stream.of(Problem.values())
                .filter(problem -> problem.code().equals(stored.getString("problem")))
                .findAny()
                .map(problem -> new Refusal(problem, stored.getString("detail")))
                .orElseGet(
                        () -> new Refusal(
                                Problem.NOT_EXECUTED,
                                "The call had no clear answer, and was then found not to have been executed. Its key is free."));
    }

    static Answer accepted(DeferredCallId id, long retryAfterSeconds) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap()
                .add("Content-Type", "application/json")
                .add("Cache-Control", "no-store")
                .add("Sluice-Deferred", "waiting")
                .add("Preference-Applied", Preferences.RESPOND_ASYNC)
                .add("Retry-After", Long.toString(retryAfterSeconds))
                .add("Location", DeferredCallId.LOCATION + id.text());
        return new Answer(
                202,
                null,
                headers,
                Body.of(JsonObject.of("id", id.text(), "state", "waiting")
                        .toBuffer()
                        .appendString("\n")));
    }
}
