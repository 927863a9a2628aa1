package dev.sluice.policy.select;

import dev.sluice.core.Message;
import org.jspecify.annotations.Nullable;

/** Picks a value from a call. Two selectors of the same value are equal. */
public interface Selector {

    /**
     * Gives the value, or null if the call has none.
     *
     * @throws dev.sluice.core.Refusal {@code bad-request}, if the part of the call that holds it cannot be read
     */
    @Nullable
    String pick(Message message);

    /** The one spelling of this selector, such as {@code header:merchant-id}. Stored state is named by it. */
    String text();
}
