package dev.sluice.cache;

import io.vertx.core.buffer.Buffer;
import java.util.List;

/**
 * A whole answer, as the cache keeps it. It holds no expiry: {@link Rules} works that out at each use, so a reload
 * applies to what is already cached.
 *
 * @param initialAge how old it was when it arrived, in milliseconds
 * @param loadMillis how long the origin took
 * @param luck from 0 to 1: the part of the route's jitter that it gets, the same on every replica
 * @param marks the {@link Marks} whose purge ends it
 */
record Entry(Head head, Buffer body, long initialAge, long loadMillis, double luck, List<String> marks) {}
