package dev.sluice.policy.parse;

import dev.sluice.policy.match.AnswerMatches;
import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.select.Selector;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.select.Template;
import dev.sluice.policy.select.TemplateValues;
import dev.sluice.policy.syntax.HeaderSyntax;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import java.time.Duration;
import java.util.List;

/** Reads a route's {@code idempotency}. */
final class IdempotencyReader {
    private static final Selector USUAL_KEY = new Selectors.Header("idempotency-key");
    private static final Template PLAIN_KEY = Template.parse("{" + TemplateValues.KEY + "}");

    private IdempotencyReader() {}

    static IdempotencySettings read(YamlSection keyed, ReferenceScope scope, Duration timeout) {
        Selector key = scope.selector(keyed.get("key"));
        if (key instanceof Selectors.CallerName) {
            keyed.get("key").error("each caller could make one call only; 'per: caller' keeps callers' keys apart");
        }
        TemplateReader templates = new TemplateReader(List.of(TemplateValues.KEY), scope);
        YamlValue unknownOn = keyed.get("unknown-on");
        boolean storeAnswer = keyed.get("store-answer").as(Units::flag, true);
        return new IdempotencySettings(
                key == null ? USUAL_KEY : key,
                keyed.get("required").as(Units::flag, false),
                scope.selector(keyed.get("per")),
                keyed.get("keep").as(Units.duration("1s", "3650d"), Duration.ofHours(24)),
                releaseOn(keyed.get("release-on")),
                unknownOn.present() ? MatchReader.any(unknownOn) : AnswerMatches.ofStatus(500, 502, 503, 504),
                compare(keyed.get("compare"), scope),
                keyed.get("ignore-credential").as(Units::flag, false),
                keyed.get("partner-dedupes").as(Units.duration("1s", "3650d")),
                keyed.get("partner-header").as(HeaderSyntax::name),
                partnerKey(keyed, templates),
                storeAnswer,
                keyed.get("late-answer").as(Units.duration("0", "1d"), timeout),
                ReconcileReader.read(keyed.get("reconcile"), templates, scope, storeAnswer));
    }

    private static AnswerMatches releaseOn(YamlValue listed) {
        if (!listed.present()) {
            return AnswerMatches.ofStatus(401, 429);
        }
        AnswerMatches matches = MatchReader.any(listed);
        if (matches.any().stream()
                .anyMatch(match ->
                        match.isBareStatus() && match.statuses().stream().anyMatch(status -> status < 300))) {
            listed.error("a bare status must be from 300 to 599, or every payment that succeeds would free its key;"
                    + " add 'json', 'body' or 'header' to pick out a success that did nothing");
        }
        return matches;
    }

    private static List<Selector> compare(YamlValue listed, ReferenceScope scope) {
        if (listed.isEmpty()) {
            listed.error("needs at least one selector; leave it out to compare the whole body and query");
        }
        return listed.listOf(64, text -> scope.checked(Selectors.parse(text)));
    }

    private static Template partnerKey(YamlSection keyed, TemplateReader templates) {
        YamlValue value = keyed.get("partner-key");
        Template template = templates.headerValue(value);
        if (template == null) {
            return PLAIN_KEY;
        }
        if (!keyed.get("partner-header").present()) {
            value.error("is the value of 'partner-header', which is missing");
        }
        if (template.placeholders().isEmpty()) {
            value.error("would give every call the same key; put {key} into it");
        }
        return template;
    }
}
