package dev.sluice.policy.model;

import dev.sluice.policy.select.Selector;
import org.jspecify.annotations.Nullable;

/**
 * What a call takes from one limit, in place of its route's {@code cost}.
 *
 * @param fixed unused if there is a selector
 * @param selector picks the cost from the call; a call without a value costs what its route does
 */
public record LimitCost(int fixed, @Nullable Selector selector) {
    /** Stored state is named by it. */
    public String text() {
        return selector == null ? Integer.toString(fixed) : selector.text();
    }
}
