package dev.sluice.cache.store;

import dev.sluice.cache.http.CacheEntry;
import dev.sluice.cache.http.StoredAnswer;

/**
 * This replica's copy of an entry, with what is known about its purges. Any thread may use it; a lost update costs only
 * an extra check or refresh.
 */
public final class LocalEntry extends StoredAnswer implements CacheItem {
    public final CacheKey key;
    /** When its load began. Of two copies, the one whose load began later is kept. */
    final PurgeVersion began;

    /** The number of the last purge that is known not to have affected it. */
    volatile long checkedUpToPurge;
    /** When Redis last confirmed that it has not been purged. */
    volatile PurgeVersion verified;
    /** No refresh starts before this. */
    public volatile long noRefreshBefore = Long.MIN_VALUE;

    public LocalEntry(CacheKey key, CacheEntry entry, long fetchedAt, PurgeVersion began, PurgeVersion verified) {
        super(entry, fetchedAt);
        this.key = key;
        this.began = began;
        this.checkedUpToPurge = began.purges();
        this.verified = verified;
    }
}
