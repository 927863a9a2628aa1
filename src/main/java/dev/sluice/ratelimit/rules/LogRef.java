package dev.sluice.ratelimit.rules;

import org.jspecify.annotations.Nullable;

/** One log: a scope and, if that has a {@code per}, one value of it. The key alone identifies it. */
public record LogRef(LimitScope scope, String key) {

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LogRef log && key.equals(log.key);
    }

    @Override
    public int hashCode() {
        return key.hashCode();
    }
}
