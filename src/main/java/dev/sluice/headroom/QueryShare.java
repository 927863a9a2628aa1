package dev.sluice.headroom;

import dev.sluice.policy.Units;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Works out how many of this replica's misses a PromQL query's value holds. Subtracting misses that the value does not
 * show yet would raise the budget, so they are averaged over the query's own range, and doubt counts against them.
 */
final class QueryShare {
    /** A range such as {@code [1m30s]}, or the end of a recording rule's name such as {@code :rate5m}. */
    private static final Pattern RANGE = Pattern.compile("(?:\\[\\s*|:rate)((?:\\d{1,6}(?:ms|[smhd]))+)");

    private static final Pattern PART = Pattern.compile("\\d+(?:ms|[smhd])");
    private static final long SHORTEST_MILLIS = 2000;
    private static final long LONGEST_MILLIS = 3_600_000;

    private final long range;
    /** A range spans at least four scrapes, and the last is half a scrape old on average. */
    private final long lag;

    private final History misses;
    private Probe.Reading last = new Probe.Reading(-1, 0);

    QueryShare(String query) {
        range = range(query);
        lag = range / 8;
        misses = new History(range + lag);
    }

    static long range(String query) {
        long longest = SHORTEST_MILLIS;
        for (Matcher found = RANGE.matcher(query); found.find(); ) {
            long millis = PART.matcher(found.group(1))
                    .results()
                    .mapToLong(part -> Units.duration(part.group()).toMillis())
                    .sum();
            longest = Math.max(longest, millis);
        }
        return Math.min(LONGEST_MILLIS, longest);
    }

    void count(long now, long ownMisses) {
        misses.add(now, ownMisses);
    }

    Probe.Reading reading(long now, double total) {
        double own = Math.min(misses.perSecond(now, range), misses.perSecond(now - lag, range));
        // The very same value comes from the same scrape, which knows nothing of later misses.
        last = new Probe.Reading(total, total == last.total() ? Math.min(own, last.ownCalls()) : own);
        return last;
    }
}
