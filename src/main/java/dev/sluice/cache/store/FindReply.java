package dev.sluice.cache.store;

import io.vertx.redis.client.Response;
import java.util.List;

/** What {@code cache-find.lua} returns, once every tag of the entry has been declared to it. */
record FindReply(Response fields) {
    long redisMicros() {
        return fields.get(0).toLong();
    }

    /** Of the copy that the asking replica holds. */
    CacheStore.PurgeState state() {
        return CacheStore.PurgeState.parse(fields.get(1).toString());
    }

    boolean anotherHasLease() {
        return fields.get(2).toInteger() == 0;
    }

    /** Whether Redis has sent a newer entry, which the methods below describe. */
    boolean hasEntry() {
        return fields.size() > 3;
    }

    long beganMicros() {
        return fields.get(3).toLong();
    }

    long millisInRedis() {
        return fields.get(4).toLong();
    }

    List<String> purgeTags() {
        return List.of(fields.get(5).toString().split(" "));
    }

    byte[] data() {
        return fields.get(6).toBytes();
    }
}
