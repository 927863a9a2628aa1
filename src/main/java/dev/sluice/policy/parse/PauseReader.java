package dev.sluice.policy.parse;

import dev.sluice.policy.model.PauseRule;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.syntax.HeaderSyntax;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads an upstream's {@code pause-on}. */
final class PauseReader {
    private static final Duration DEFAULT_LENGTH = Duration.ofSeconds(5);

    private PauseReader() {}

    /** The upstream's own rules, then those of {@code owner}, the upstream that its {@code limits-of} names. */
    static List<PauseRule> read(
            YamlSection upstream, ReferenceScope scope, LimitsReader limits, @Nullable Upstream owner) {
        List<PauseRule> rules = new ArrayList<>();
        upstream.get("pause-on").items(64).forEach(item -> rules.add(rule(item, scope)));
        if (owner != null) {
            rules.addAll(owner.pauseOn());
        }
        if (rules.stream().noneMatch(rule -> rule.per() != null)) {
            limits.warnOfWholePauses(rules.stream().anyMatch(PauseReader::ignoresEvery429));
        }
        return List.copyOf(rules);
    }

    private static boolean ignoresEvery429(PauseRule rule) {
        return rule.length().isZero()
                && rule.match().isBareStatus()
                && rule.match().statuses().contains(429);
    }

    private static PauseRule rule(YamlValue item, ReferenceScope scope) {
        if (!item.isMapping()) {
            return new PauseRule(MatchReader.one(item), null, false, null, DEFAULT_LENGTH);
        }
        YamlSection rule = item.section();
        PauseRule read = new PauseRule(
                MatchReader.one(item, rule),
                scope.selector(rule.get("per")),
                rule.get("scope")
                        .as(Units.oneOf("upstream", "route"), "upstream")
                        .equals("route"),
                rule.get("until-header").as(HeaderSyntax::name),
                rule.get("for").as(Units.duration("0", "31d"), DEFAULT_LENGTH));
        if (read.length().isZero() && read.untilHeader() != null) {
            rule.get("until-header").warn("has no effect, since 'for: 0' pauses nothing");
        }
        return read;
    }
}
