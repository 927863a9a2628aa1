package dev.sluice.pipeline;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What happened to one call, over all its attempts. Written by the stages on the call's context. */
public final class CallTrace {
    private List<AttemptTrace> attempts = List.of();
    private boolean inconclusiveAnswer;
    private long waitedMillis;
    private int writes;
    private int unprocessedWrites;
    private long lastWriteAt = Long.MIN_VALUE;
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
    public void writing(long now) {
        writes++;
        lastWriteAt = now;
    }

    /** The partner has shown that it did not process the last attempt. */
    void provenUnprocessed() {
        writes--;
        unprocessedWrites++;
    }

    public int unprocessedWrites() {
        return unprocessedWrites;
    }

    /** When the last attempt was written, by {@code Clock.millis}; earlier than any time if none was. */
    public long lastWriteAt() {
        return lastWriteAt;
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

    void attempted(AttemptTrace attempt) {
        attempts = attempts.isEmpty()
                ? List.of(attempt)
                : Stream.concat(attempts.stream(), Stream.of(attempt)).toList();
    }

    /** In order. The list never changes, so it may be kept. */
    public List<AttemptTrace> attempts() {
        return attempts;
    }

    /** The caller gets a partner's answer that does not say whether the partner acted. */
    public void answeredInconclusively() {
        inconclusiveAnswer = true;
    }

    public boolean hasInconclusiveAnswer() {
        return inconclusiveAnswer;
    }
}
