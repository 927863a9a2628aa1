package dev.sluice.policy.select;

import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import org.jspecify.annotations.Nullable;

/**
 * Collects a value that a call may give more than once. Partners differ on which copy they use, so a call whose copies
 * disagree could be counted under one value and served under another. Such a call is refused.
 */
final class UnambiguousValue {
    static final int LONGEST = 64 * 1024;
    static final String AMBIGUOUS = "the call gives it more than once, with different values";

    private final String wanted;
    private @Nullable String value;

    UnambiguousValue(String wanted) {
        this.wanted = wanted;
    }

    /** Takes one copy; the empty text for a copy that holds no value. */
    void offer(String copy) {
        if (copy.length() > LONGEST) {
            throw unreadable(wanted, "the value is longer than 64KiB");
        }
        if (value != null && !value.equals(copy)) {
            throw unreadable(wanted, AMBIGUOUS);
        }
        value = copy;
    }

    @Nullable
    String get() {
        return value == null || value.isEmpty() ? null : value;
    }

    static Refusal unreadable(String wanted, String why) {
        return new Refusal(Problem.BAD_REQUEST, "This route's rules need " + wanted + ", but " + why + ".");
    }
}
