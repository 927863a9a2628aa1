package dev.sluice.idempotency.record;

import java.util.Locale;

/** Why a key's outcome is unknown. */
public enum UnknownCause {
    TIMEOUT,
    /** The connection ended before the answer did. */
    BROKEN,
    /** The partner's answer does not say whether it acted. */
    INCONCLUSIVE_ANSWER,
    /** The replica that had the call fell silent. */
    REPLICA_LOST,
    /** Redis lost the record, and no replica had more than the key's id. */
    RECORD_LOST;

    public String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
