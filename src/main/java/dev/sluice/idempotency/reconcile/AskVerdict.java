package dev.sluice.idempotency.reconcile;

import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.RecordFacts;
import dev.sluice.idempotency.record.UnknownCause;
import dev.sluice.policy.match.AnswerMatches;
import dev.sluice.policy.match.AnswerSample;
import dev.sluice.policy.model.ReconcileSettings;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** What the answer to an ask or a cancel proves. A wrong "not executed" is a double charge, so doubt proves nothing. */
final class AskVerdict {
    private static final Pattern PAGE_START =
            Pattern.compile("(?i)[\\s\\uFEFF]*+<(!doctype\\s+html|html|head|body)\\b");

    private AskVerdict() {}

    /**
     * The phase that the answer settles {@code record} in, if any.
     *
     * @param askedAt the store's time, no later than the question was sent
     */
    static Optional<KeyPhase> of(
            ReconcileSettings.Strategy strategy, IdempotencyRecord record, AnswerSample answer, long askedAt) {
        if (ReconcileSettings.isInconclusive(answer.status())) {
            return Optional.empty();
        }
        if (strategy instanceof ReconcileSettings.Cancel cancel) {
            return Optional.of(KeyPhase.CANCELLED)
                    .filter(ignored -> record.cancelMayBeWritten() && proves(cancel.cancelled(), answer));
        }
        var ask = (ReconcileSettings.Ask) strategy;
        // A cancel under an earlier policy may still undo what an ask finds.
        if (record.cancelMayBeWritten()
                || (ask.executed().matches(answer) && ask.notExecuted().matches(answer))) {
            return Optional.empty();
        }
        if (proves(ask.executed(), answer)) {
            return Optional.of(KeyPhase.EXECUTED);
        }
        boolean mayFree = askedAt >= notExecutedFrom(ask, record) && answer.isComplete();
        return mayFree && proves(ask.notExecuted(), answer) ? Optional.of(KeyPhase.FREE) : Optional.empty();
    }

    /** From when a question can show that the call was not executed. Never, if the partner saw another credential. */
    static long notExecutedFrom(ReconcileSettings.Ask ask, IdempotencyRecord record) {
        RecordFacts facts = record.facts();
        if (facts.has(Fact.CALLER_CREDENTIAL) || ask.notExecuted().isEmpty()) {
            return Long.MAX_VALUE;
        }
        // A loss of data may have undone the record of a write, but none follows the call's turning unknown.
        long writtenAt = record.cause() == UnknownCause.REPLICA_LOST
                ? Math.max(facts.number(Fact.WRITTEN_AT), facts.number(Fact.UNKNOWN_SINCE))
                : facts.number(Fact.WRITTEN_AT);
        return Math.max(writtenAt, record.claim().time())
                + ask.notExecutedAfter().toMillis();
    }

    /** A web page comes from a proxy rather than from an API, so its status alone proves nothing. */
    private static boolean proves(AnswerMatches matches, AnswerSample answer) {
        String type = Objects.requireNonNullElse(answer.headers().get("Content-Type"), "")
                .toLowerCase(Locale.ROOT);
        boolean page =
                type.contains("html") || PAGE_START.matcher(answer.text()).lookingAt();
        return matches.any().stream().anyMatch(match -> match.matches(answer) && (!page || match.readsBody()));
    }
}
