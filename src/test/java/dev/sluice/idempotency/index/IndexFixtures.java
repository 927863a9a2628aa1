package dev.sluice.idempotency.index;

import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.UsedKey;

public final class IndexFixtures {
    private IndexFixtures() {}

    /** As when a replica has read the record's entry from the index. */
    public static void learn(UsedKeyTable table, IdempotencyRecord record, long storeNow) {
        table.put(record.upstream(), UsedKey.of(record, storeNow, storeNow).orElseThrow(), storeNow);
    }
}
