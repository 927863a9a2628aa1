package dev.sluice.ratelimit.queue;

import dev.sluice.core.Priority;

/** Who goes first in a line: each priority's live calls, then its deferred ones. */
enum Precedence {
    HIGH,
    HIGH_DEFERRED,
    NORMAL,
    NORMAL_DEFERRED,
    LOW,
    LOW_DEFERRED;

    static Precedence of(Priority priority, boolean deferred) {
        return switch (priority) {
            case HIGH -> deferred ? HIGH_DEFERRED : HIGH;
            case NORMAL -> deferred ? NORMAL_DEFERRED : NORMAL;
            case LOW -> deferred ? LOW_DEFERRED : LOW;
        };
    }

    boolean outranks(Precedence other) {
        return compareTo(other) < 0;
    }

    /** Whether it may use the reserve. */
    boolean isHigh() {
        return this == HIGH || this == HIGH_DEFERRED;
    }
}
