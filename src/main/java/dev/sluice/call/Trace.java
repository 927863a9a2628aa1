package dev.sluice.call;

import org.jspecify.annotations.Nullable;

/** What happened to one call, over all its attempts. Written by the stages on the call's context. */
public final class Trace {
    private long waitedMillis;
    private int writes;
    private @Nullable String cacheResult;
    private @Nullable String cacheKey;
    private @Nullable String perValue;

    public void waited(long millis) {
        waitedMillis += millis;
    }

    public long waitedMillis() {
        return waitedMillis;
    }

    /** An attempt is about to write its first byte. */
    public void writing() {
        writes++;
    }

    /** How many attempts the partner may have seen. */
    public int writes() {
        return writes;
    }

    /** Notes the cache's result, a word from a fixed set, and the hash that names the entry. */
    public void cached(String result, String key) {
        cacheResult = result;
        cacheKey = key;
    }

    public @Nullable String cacheResult() {
        return cacheResult;
    }

    public @Nullable String cacheKey() {
        return cacheKey;
    }

    /** Notes the hash of the call's first {@code per} value. */
    public void countedUnder(String hash) {
        perValue = hash;
    }

    public @Nullable String perValue() {
        return perValue;
    }
}
