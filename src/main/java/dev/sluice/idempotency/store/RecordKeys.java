package dev.sluice.idempotency.store;

import dev.sluice.redis.RedisKeys;
import java.util.ArrayList;
import java.util.List;

/** The Redis keys of one upstream's records, in the order in which {@code record-common.lua} takes them. */
record RecordKeys(String upstream) {
    String recordPrefix() {
        return RedisKeys.of(upstream, "once:");
    }

    String unknown() {
        return RedisKeys.of(upstream, "once-unknown");
    }

    String due() {
        return RedisKeys.of(upstream, "once-due");
    }

    List<String> of(List<String> ids) {
        List<String> keys = new ArrayList<>(7 + 2 * ids.size());
        for (String name : List.of(
                "seats", "once-running", "once-unknown", "once-due", "once-index", "once-feed", "once-places")) {
            keys.add(RedisKeys.of(upstream, name));
        }
        for (String id : ids) {
            keys.add(recordPrefix() + id);
            keys.add(RedisKeys.of(upstream, "once-lease:" + id));
        }
        return keys;
    }
}
