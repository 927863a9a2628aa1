package dev.sluice.idempotency.claim;

import dev.sluice.core.Answer;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.StoredAnswers;

/** What a keyed call may do, unless it is refused. */
public sealed interface ClaimResult permits ClaimResult.Replay, KeyClaim {
    /** The caller gets the record's answer. */
    record Replay(IdempotencyRecord record) implements ClaimResult {
        /** What a repeat of a call that has ended, and not as free, gets. Throws a {@link Refusal} if no answer is kept. */
        public static Replay of(IdempotencyRecord ended) {
            if (ended.phase() == KeyPhase.EXECUTED) {
                throw new Refusal(
                        Problem.ALREADY_EXECUTED,
                        "The partner has acted on this key, and its answer "
                                + (ended.isEncrypted()
                                        ? "cannot be decrypted with this replica's SLUICE_SECRET_KEY."
                                        : "is not kept."));
            } else if (ended.phase() == KeyPhase.CANCELLED) {
                throw new Refusal(
                        Problem.CANCELLED, "This key's call had no clear answer, and was cancelled at the partner.");
            } else if (ended.answer().length() == 0) {
                throw new Refusal(
                        Problem.OUTCOME_UNKNOWN,
                        "A call with this key may have been sent, and has no answer. Its id among the unknown outcomes is "
                                + ended.id() + ".");
            }
            return new Replay(ended);
        }

        public Answer answer() {
            Answer answer = StoredAnswers.replay(record.answer());
            if (record.phase().isUnknown()) {
                answer.headers().set("Sluice-Outcome", "unknown");
            } else if (record.facts().has(Fact.RECONCILED)) {
                answer.headers().set("Sluice-Reconciled", "true");
            }
            return answer;
        }
    }
}
