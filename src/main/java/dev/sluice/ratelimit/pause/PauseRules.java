package dev.sluice.ratelimit.pause;

import dev.sluice.core.Answer;
import dev.sluice.policy.match.AnswerMatch;
import dev.sluice.policy.match.AnswerSample;
import dev.sluice.policy.model.PauseRule;
import io.vertx.core.MultiMap;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells which of a partner's answers mean "stop", and for how long. The first rule that matches decides. */
public final class PauseRules {
    private static final long LONGEST = Duration.ofHours(1).toMillis();
    private static final String RETRY_AFTER = "Retry-After";
    private static final List<PauseRule> BUILT_IN = Stream.of(
                    AnswerMatch.ofStatus(429),
                    new AnswerMatch(Set.of(503), new AnswerMatch.HeaderCondition(RETRY_AFTER, null), null, Map.of()))
            .map(match -> new PauseRule(match, null, false, null, Duration.ofSeconds(5)))
            .toList();

    private final List<PauseRule> rules;

    public PauseRules(List<PauseRule> own) {
        rules = Stream.concat(own.stream(), BUILT_IN.stream()).toList();
    }

    /** The first rule that the answer's head does not rule out. */
    @Nullable
    PauseRule firstCandidate(Answer answer) {
        for (PauseRule rule : rules) {
            if (rule.match().fitsHead(answer.status(), answer.headers())) {
                return rule;
            }
        }
        return null;
    }

    Optional<PauseRule> match(AnswerSample answer) {
        return rules.stream().filter(rule -> rule.match().matches(answer)).findFirst();
    }

    /** Zero under {@code for: 0}, whatever the answer asks for. */
    static long pauseMillis(PauseRule rule, MultiMap headers, long epochMillis) {
        long length = rule.length().toMillis();
        if (length == 0) {
            return 0;
        }
        String date = headers.get("Date");
        long now = date == null ? epochMillis : ResetTime.date(date).orElse(epochMillis);
        for (String name : Stream.concat(Stream.ofNullable(rule.untilHeader()), Stream.of(RETRY_AFTER))
                .toList()) {
            String value = headers.get(name);
            OptionalLong asked = value == null ? OptionalLong.empty() : ResetTime.parse(name, value, now);
            if (asked.isPresent()) {
                return Math.min(asked.getAsLong(), Math.max(LONGEST, length));
            }
        }
        return length;
    }
}
