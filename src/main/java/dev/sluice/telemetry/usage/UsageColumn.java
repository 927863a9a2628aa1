package dev.sluice.telemetry.usage;

import java.util.List;

/** What is counted for each day, upstream, route and caller. Redis stores the counts by position. */
enum UsageColumn {
    CALLS(0, "calls"),
    SENT(1, "sent"),
    REFUSED(2, "refused"),
    PARTNER_ERRORS(3, "partner-errors"),
    CACHE_HITS(4, "cache-hits");

    static final int COUNT = values().length;

    final int position;
    final String label;

    UsageColumn(int position, String label) {
        this.position = position;
        this.label = label;
    }

    long in(List<Long> counts) {
        return counts.get(position);
    }
}
