package dev.sluice.policy.parse;

import dev.sluice.core.HeaderNames;
import dev.sluice.policy.match.AnswerMatch;
import dev.sluice.policy.match.AnswerMatches;
import dev.sluice.policy.model.ReconcileSettings;
import dev.sluice.policy.select.Placeholder;
import dev.sluice.policy.select.RequestTemplate;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads {@code idempotency.reconcile}. It refuses a rule that cannot work, and warns of one that could pay twice. */
final class ReconcileReader {
    private static final List<String> ASK_KEYS = List.of("executed", "replay", "not-executed", "not-executed-after");
    private static final List<String> CANCEL_KEYS = List.of("cancelled");
    private static final Function<String, Duration> UP_TO_30_DAYS = Units.duration("1ms", "30d");

    private final YamlValue whole;
    private final YamlSection rule;

    private ReconcileReader(YamlValue whole) {
        this.whole = whole;
        this.rule = whole.section();
    }

    static @Nullable ReconcileSettings read(
            YamlValue value, TemplateReader templates, ReferenceScope scope, boolean storeAnswer) {
        return value.present() ? new ReconcileReader(value).read(templates, scope, storeAnswer) : null;
    }

    private @Nullable ReconcileSettings read(TemplateReader templates, ReferenceScope scope, boolean storeAnswer) {
        YamlValue ask = rule.get("ask");
        YamlValue cancel = rule.get("cancel");
        Duration giveUpAfter = rule.get("for").as(UP_TO_30_DAYS, Duration.ofHours(24));
        ReconcileSettings.Ask asking = asking(giveUpAfter, storeAnswer);
        ReconcileSettings.Cancel cancelling = new ReconcileSettings.Cancel(matches(rule.get("cancelled")));
        if (ask.present() && cancel.present()) {
            cancel.error("cannot go with 'ask'; either ask what became of the call, or undo it");
            return null;
        }
        if (!ask.present() && !cancel.present()) {
            if (whole.isMapping()) {
                whole.error("needs 'ask' or 'cancel'");
            }
            return null;
        }
        rule.require(ask.present() ? "executed" : "cancelled");
        (ask.present() ? CANCEL_KEYS : ASK_KEYS)
                .stream()
                        .map(rule::get)
                        .filter(YamlValue::present)
                        .forEach(
                                misplaced -> misplaced.error("goes with '" + (ask.present() ? "cancel" : "ask") + "'"));

        YamlValue given = ask.present() ? ask : cancel;
        YamlSection parts = given.isMapping() ? given.section() : null;
        RequestTemplate request = parts == null ? templates.request(given) : templates.request(parts);
        String upstream = parts == null ? null : parts.get("upstream").as(scope::upstream);
        if (request == null) {
            return null;
        }
        checkPlaceholders(given, request);
        return new ReconcileSettings(request, upstream, ask.present() ? asking : cancelling, giveUpAfter);
    }

    private ReconcileSettings.Ask asking(Duration giveUpAfter, boolean storeAnswer) {
        AnswerMatches executed = matches(rule.get("executed"));
        YamlValue notFound = rule.get("not-executed");
        AnswerMatches notExecuted = matches(notFound);
        YamlValue delay = rule.get("not-executed-after");
        Duration after = delay.as(Units.duration("0", "30d"), Duration.ofMinutes(10));
        if (notExecuted.any().stream().anyMatch(AnswerMatch::isBareStatus)) {
            notFound.warn("a bare status is dangerous here: a wrong path or a proxy gives it too, and the payment would"
                    + " be sent again; add the partner's own error code under 'json'");
        }
        if (!Collections.disjoint(executed.any(), notExecuted.any())) {
            notFound.error("has the same match as 'executed', and an answer that matches both settles nothing");
        }
        if (!notFound.present() && delay.present()) {
            delay.warn("has no effect without 'not-executed'");
        } else if (notFound.present() && after.isZero()) {
            delay.warn("0 is dangerous: a partner that is still working on a payment does not find it yet");
        } else if (notFound.present() && after.compareTo(giveUpAfter) > 0) {
            notFound.warn("never counts: 'for' ends the asking before 'not-executed-after' has passed");
        }
        boolean replay = rule.get("replay").as(Units::flag, false);
        if (replay && !storeAnswer) {
            rule.get("replay").warn("has no effect under 'store-answer: false'");
        }
        return new ReconcileSettings.Ask(executed, replay && storeAnswer, notExecuted, after);
    }

    private static AnswerMatches matches(YamlValue listed) {
        if (listed.isList() && listed.isEmpty()) {
            listed.error("needs at least one match");
        }
        AnswerMatches matches = MatchReader.any(listed);
        if (matches.any().stream()
                .map(AnswerMatch::statuses)
                .anyMatch(statuses ->
                        !statuses.isEmpty() && statuses.stream().allMatch(ReconcileSettings::isInconclusive))) {
            listed.warn("a 401, a 429 or a 5xx settles nothing, so a match for one has no effect");
        }
        return matches;
    }

    private static void checkPlaceholders(YamlValue given, RequestTemplate request) {
        if (request.placeholders().isEmpty()) {
            given.error("names no payment; put {key} or a selector such as {json:/orderId} into it");
        }
        for (Placeholder placeholder : request.placeholders()) {
            if (placeholder.selector() instanceof Selectors.Header header
                    && HeaderNames.CREDENTIALS.contains(header.name())) {
                given.error("a caller's credential is never stored, so {" + placeholder.name()
                        + "} cannot be filled in; set the credential under the upstream's 'headers'");
            }
        }
    }
}
