package dev.sluice.idempotency.durable;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.Loop;
import dev.sluice.idempotency.index.UsedKeyTable;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.RedisKeyIndex;
import dev.sluice.idempotency.store.RedisRecordStore;
import dev.sluice.redis.RedisLink;
import io.vertx.core.Future;

/** The real classes that keep records in PostgreSQL beside a Redis, put together as {@link DurableRecords} does. */
public final class SimulatedStorePair {
    private final RecordCopier copier;
    private final RecordStore store;

    public SimulatedStorePair(
            String upstream,
            Loop loop,
            RedisLink link,
            Fleet fleet,
            SimulatedPostgresClient postgres,
            UsedKeyTable usedKeys) {
        RecordStore redis = new RedisRecordStore(upstream, loop, link, fleet);
        var mirror = new RedisMirror(loop, link, redis, postgres::now);
        var redisImport = new RedisImport(loop, new RedisKeyIndex(upstream, link), redis, postgres);
        copier = new RecordCopier(upstream, loop, fleet, link, Future.succeededFuture(), postgres, redisImport, mirror);
        store = new PairedRecordStore(upstream, loop, postgres, redis, mirror, copier, usedKeys);
        copier.start();
    }

    public RecordStore store() {
        return store;
    }

    public Future<Void> writeBack(boolean lost) {
        return copier.writeBack(lost);
    }
}
