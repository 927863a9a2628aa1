package dev.sluice.cache;

import java.util.List;

/** What a key can stand for. */
sealed interface Item permits Copy, Item.Variants, Item.Uncacheable {

    /** The answers to this target differ by these request headers, and are kept under {@link Key#varied} keys. */
    record Variants(List<String> names) implements Item {}

    /** The last answer could not be shared, so until {@code until} no call waits for another's. */
    record Uncacheable(long until) implements Item {}
}
