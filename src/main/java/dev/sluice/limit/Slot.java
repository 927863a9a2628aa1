package dev.sluice.limit;

import org.jspecify.annotations.Nullable;

/**
 * What the gate granted to a group of like calls.
 *
 * @param validUntil a call must be written before this local time, or not at all
 * @param settlements null if no ledger counted it
 * @param place whether each call holds a place until its answer has ended
 */
record Slot(
        Demand demand,
        long validUntil,
        long stamp,
        @Nullable Settlements settlements,
        boolean place) {

    static Slot uncounted(Demand demand) {
        return new Slot(demand, Long.MAX_VALUE, 0, null, false);
    }
}
