package dev.sluice.cache.http;

import dev.sluice.core.Body;

/** An entry as one replica holds it: enough to decide whether it is fresh, and to answer with it. */
public class StoredAnswer {
    public final CacheEntry entry;
    /** When the origin's answer arrived at whichever replica, on this one's clock. Copying never moves it later. */
    public final long fetchedAt;

    final Body body;
    /** Counts hits until the entry is hot, and no further. Threads may race, which only delays an early refresh. */
    int hits;

    protected StoredAnswer(CacheEntry entry, long fetchedAt) {
        this.entry = entry;
        this.fetchedAt = fetchedAt;
        this.body = Body.of(entry.body());
    }

    public final long age(long now) {
        return entry.initialAge() + now - fetchedAt;
    }
}
