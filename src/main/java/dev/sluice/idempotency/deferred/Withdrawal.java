package dev.sluice.idempotency.deferred;

import java.util.Locale;

/** What came of withdrawing a deferred call. */
public enum Withdrawal {
    /** It has not been sent and never will be, also if it had ended so before. */
    WITHDRAWN,
    /** It may have been sent. */
    IN_PROGRESS,
    NOT_FOUND,
    /** The store could not be reached. The call may or may not be withdrawn. */
    STATE_UNAVAILABLE;

    public String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
