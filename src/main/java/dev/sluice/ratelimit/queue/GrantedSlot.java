package dev.sluice.ratelimit.queue;

import dev.sluice.ratelimit.ledger.PendingSettlements;
import dev.sluice.ratelimit.rules.SlotDemand;
import org.jspecify.annotations.Nullable;

/**
 * What the limiter granted to a group of like calls. Times are local.
 *
 * @param askedAt when the ledger was asked
 * @param validUntil a call must be written before this, or not at all
 * @param margin how long after its write a call will surely have arrived
 * @param settlements null if no ledger counted it
 * @param concurrent whether each call counts toward the concurrency limit until it has finished
 */
public record GrantedSlot(
        SlotDemand demand,
        long askedAt,
        long validUntil,
        long margin,
        long stamp,
        @Nullable PendingSettlements settlements,
        boolean concurrent) {

    public static GrantedSlot uncounted(SlotDemand demand) {
        return new GrantedSlot(demand, 0, Long.MAX_VALUE, 0, 0, null, false);
    }

    /** When a call that was written at {@code writtenAt} has surely arrived. Clocks round down, hence the extra 1. */
    public long arrivedBy(long writtenAt) {
        return writtenAt + margin + 1;
    }
}
