package dev.sluice.headroom.probe;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Estimates how many of this replica's misses a PromQL query's value includes. Subtracting misses that the value does
 * not show yet would raise the budget too far, so they are averaged over the query's own range, and the lower estimate
 * is taken.
 */
public final class OwnLoadInQuery {
    /** A range such as {@code [1m30s]}, or the end of a recording rule's name such as {@code :rate5m}. */
    private static final Pattern RANGE = Pattern.compile("(?:\\[\\s*|:rate)((?:\\d{1,8}(?:ms|[smhdwy])){1,7})");

    private static final Pattern PART = Pattern.compile("(\\d+)(ms|[smhdwy])");
    private static final long SHORTEST_MILLIS = 2000;
    private static final long LONGEST_MILLIS = 3_600_000;

    private final long range;
    /** How far the value lags: a range spans at least four scrapes, and the last is half a scrape old on average. */
    private final long lag;

    private final CounterHistory misses;
    private LoadProbe.Reading last = new LoadProbe.Reading(-1, 0);

    public OwnLoadInQuery(String query) {
        range = range(query);
        lag = range / 8;
        misses = new CounterHistory(range + lag);
    }

    public static long range(String query) {
        long longest = SHORTEST_MILLIS;
        for (Matcher found = RANGE.matcher(query); found.find(); ) {
            long millis = PART.matcher(found.group(1))
                    .results()
                    .mapToLong(part -> Long.parseLong(part.group(1)) * unitMillis(part.group(2)))
                    .sum();
            longest = Math.max(longest, millis);
        }
        return Math.min(LONGEST_MILLIS, longest);
    }

    /** A unit above the longest range counts as that range, so that no sum can overflow. */
    private static long unitMillis(String unit) {
        return switch (unit) {
            case "ms" -> 1;
            case "s" -> 1000;
            case "m" -> 60_000;
            default -> LONGEST_MILLIS;
        };
    }

    public void count(long now, long ownMisses) {
        misses.add(now, ownMisses);
    }

    public LoadProbe.Reading reading(long now, double total) {
        double own = Math.min(misses.perSecond(now, range), misses.perSecond(now - lag, range));
        // An unchanged value comes from the same scrape, so it includes no later misses.
        last = new LoadProbe.Reading(total, total == last.total() ? Math.min(own, last.ownCalls()) : own);
        return last;
    }
}
