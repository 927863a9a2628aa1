package dev.sluice.cache;

import java.util.Locale;

/** How a read on a cached route was answered. */
enum Result {
    L1(true),
    L2(true),
    STALE(true),
    JOINED(true),
    MISS(false),
    REVALIDATED(false),
    BYPASS(false);

    /** Whether it counts towards the hit rate. */
    final boolean hit;

    final String word = name().toLowerCase(Locale.ROOT);

    Result(boolean hit) {
        this.hit = hit;
    }
}
