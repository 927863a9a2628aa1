package dev.sluice.policy.model;

import dev.sluice.policy.select.Template;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A route's {@code cache}. A null duration leaves the matter to the answer's own headers.
 *
 * @param jitter from 0 to 1
 * @param vary header names in lower case
 * @param storePrivate the policy's {@code private}
 * @param controlHeader a targeted field that is obeyed in place of {@code Cache-Control} and {@code Expires}
 */
public record CacheSettings(
        @Nullable Duration ttl,
        @Nullable Duration staleWhileRevalidate,
        @Nullable Duration staleIfError,
        double jitter,
        Duration l1Recheck,
        int maxEntry,
        List<String> vary,
        boolean shared,
        boolean storePrivate,
        @Nullable String controlHeader,
        List<Template> tags) {}
