package dev.sluice.policy.parse;

import dev.sluice.policy.model.Rate;
import dev.sluice.policy.syntax.Units;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a rate, such as {@code 50/s}, {@code 150/5s} or {@code 3 / Minute}. Its count may be 0. */
final class RateParser {
    private static final String EXPECTED = "a rate such as 50/s, 150/5s, 1000/min or 100000/day";
    private static final Pattern RATE =
            Pattern.compile(Units.NUMBER + "(?: ?/ ?| per )" + Units.NUMBER + "? ?([a-z]+)");
    private static final Duration LONGEST_MONTH = Duration.ofDays(31);

    private RateParser() {}

    static Rate parse(String text) {
        Matcher parts = Units.match(RATE, text, EXPECTED);
        long count = Units.calls(parts.group(1));
        BigDecimal times = parts.group(2) == null ? BigDecimal.ONE : Units.number(parts.group(2));
        boolean once = times.compareTo(BigDecimal.ONE) == 0;
        if (Set.of("mo", "month", "months").contains(parts.group(3))) {
            if (!once) {
                throw Units.expected("a window of at most one month");
            }
            return new Rate(count, LONGEST_MONTH, true, count + "/month");
        }
        Units.UnitOfTime unit = Units.timeUnit(parts.group(3), EXPECTED);
        Duration window = Units.length(times, unit);
        if (window.isZero() || window.compareTo(LONGEST_MONTH) > 0) {
            throw Units.expected("a window from 1ms to 31d");
        }
        String single = unit.symbol().equals("d") ? "day" : unit.symbol();
        String canonical = once ? single : times.stripTrailingZeros().toPlainString() + unit.symbol();
        return new Rate(count, window, false, count + "/" + canonical);
    }
}
