package dev.sluice.cache.http;

import java.util.Locale;

/** How a read on a cached route was answered. */
public enum CacheResult {
    L1(true),
    L2(true),
    STALE(true),
    JOINED(true),
    MISS(false),
    REVALIDATED(false),
    BYPASS(false);

    /** Whether it counts towards the hit rate. */
    public final boolean hit;

    public final String word = name().toLowerCase(Locale.ROOT);

    CacheResult(boolean hit) {
        this.hit = hit;
    }
}
