package dev.sluice.cache.http;

import io.vertx.core.buffer.Buffer;
import java.util.List;

/**
 * A whole answer, as the cache keeps it. It holds no expiry: {@link CacheRules} works that out at each use, so a reload
 * applies to what is already cached.
 *
 * @param initialAge how old it was when it arrived, in milliseconds
 * @param loadMillis how long the origin took
 * @param jitterFraction from 0 to 1: the part of the route's jitter that it gets, the same on every replica
 * @param purgeTags a purge of any of these removes it
 */
public record CacheEntry(
        AnswerHead head,
        Buffer body,
        long initialAge,
        long loadMillis,
        double jitterFraction,
        List<String> purgeTags) {}
