package dev.sluice.policy;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A route's {@code cache}. A null duration leaves the matter to the answer's own headers.
 *
 * @param jitter from 0 to 1
 * @param vary header names in lower case
 */
public record Caching(
        @Nullable Duration ttl,
        @Nullable Duration staleWhileRevalidate,
        @Nullable Duration staleIfError,
        double jitter,
        Duration l1Recheck,
        int maxEntry,
        List<String> vary,
        boolean shared,
        List<Template> tags) {}
