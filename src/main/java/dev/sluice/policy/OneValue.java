package dev.sluice.policy;

import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a value that a call may give more than once. Partners differ on which of several counts, so a call whose
 * copies disagree could be counted under one and served under another; it is refused.
 */
final class OneValue {
    static final int LONGEST = 64 * 1024;

    private final Selector selector;
    private @Nullable String value;

    OneValue(Selector selector) {
        this.selector = selector;
    }

    /** Takes one copy; the empty text for a copy that holds no value. */
    void offer(String copy) {
        if (copy.length() > LONGEST) {
            throw unreadable(selector, "the value is longer than 64KiB");
        }
        if (value != null && !value.equals(copy)) {
            throw unreadable(selector, "the call gives it more than once, with different values");
        }
        value = copy;
    }

    @Nullable
    String get() {
        return value == null || value.isEmpty() ? null : value;
    }

    static Refusal unreadable(Selector selector, String why) {
        return new Refusal(Problem.BAD_REQUEST, "This route's rules need " + selector.text() + ", but " + why + ".");
    }
}
