package dev.sluice.cache.store;

import java.util.List;

/** What is stored under a key. */
public sealed interface CacheItem permits LocalEntry, CacheItem.Variants, CacheItem.Uncacheable {

    /** The answers to this target differ by these request headers, and are kept under {@link CacheKey#varied} keys. */
    record Variants(List<String> names) implements CacheItem {}

    /** The last answer could not be shared, so until {@code until} no call waits for another's. */
    record Uncacheable(long until) implements CacheItem {}
}
