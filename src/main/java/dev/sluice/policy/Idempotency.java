package dev.sluice.policy;

import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A route's {@code idempotency}.
 *
 * @param partnerDedupes how long the partner itself refuses to repeat a key; null if it does not
 * @param partnerHeader the header in which the partner gets the key
 */
public record Idempotency(
        Selector key,
        boolean required,
        @Nullable Selector per,
        Duration keep,
        Set<Integer> releaseOn,
        boolean ignoreCredential,
        @Nullable Duration partnerDedupes,
        @Nullable String partnerHeader) {}
