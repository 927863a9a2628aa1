package dev.sluice.policy.model;

import dev.sluice.policy.match.AnswerMatches;
import dev.sluice.policy.select.Selector;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.select.Template;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A route's {@code idempotency}.
 *
 * @param releaseMatches {@code release-on}: answers by which the partner says that it did nothing
 * @param unknownMatches {@code unknown-on}: answers that do not say whether it acted
 * @param compare the parts of the body and query that a repeat must share; empty for all of both
 * @param partnerDedupes how long the partner itself refuses to repeat a key; null if it does not
 * @param partnerHeader the header in which the partner gets the key
 * @param partnerKey the value of {@code partnerHeader}
 * @param lateAnswer how long to go on listening after a timeout
 */
public record IdempotencySettings(
        Selector key,
        boolean required,
        @Nullable Selector per,
        Duration keep,
        AnswerMatches releaseMatches,
        AnswerMatches unknownMatches,
        List<Selector> compare,
        boolean ignoreCredential,
        @Nullable Duration partnerDedupes,
        @Nullable String partnerHeader,
        Template partnerKey,
        boolean storeAnswer,
        Duration lateAnswer,
        @Nullable ReconcileSettings reconcile) {

    /** A key from the path or the body belongs to its route. One from a header or the query belongs to the upstream. */
    public boolean keyBelongsToRoute() {
        return !(key instanceof Selectors.Header || key instanceof Selectors.Query);
    }
}
