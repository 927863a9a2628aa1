package dev.sluice.idempotency;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cluster.roster.RedisRosterStore;
import dev.sluice.idempotency.claim.RecordedKeyEvents;
import dev.sluice.idempotency.index.UsedKeyTable;
import dev.sluice.idempotency.queue.RecoveryWait;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.store.BoundedRecords;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.RedisKeyIndex;
import dev.sluice.idempotency.store.RedisRecordStore;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.FixedFleet;
import dev.sluice.testing.InMemoryKeyspace;
import dev.sluice.testing.InMemoryRedis;
import io.vertx.core.Future;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyRecordsTest {
    private static final String SEATS = RedisRosterStore.key("pg");

    private final FakeLoop loop = new FakeLoop();
    private final InMemoryKeyspace keyspace = new InMemoryKeyspace(System::currentTimeMillis);
    private final InMemoryRedis redis = new InMemoryRedis(keyspace, "run", false);
    private final FixedFleet fleet = new FixedFleet(1, redis);
    private final RecordStore store = new RedisRecordStore("pg", loop, redis, fleet);
    private final KeyRecords records = new KeyRecords(
            "pg",
            loop,
            new KeyRecords.Backend(
                    store,
                    new BoundedRecords(loop, 1 << 20),
                    new RedisKeyIndex("pg", redis),
                    new UsedKeyTable(1 << 20),
                    new RecoveryWait(loop, redis),
                    () -> "token"),
            fleet,
            (upstream, request, guard) -> Future.failedFuture("no route reconciles"),
            new RecordedKeyEvents());

    /** The key is too new to be in the replica's copy of the index, so only its record can put it back. */
    @ParameterizedTest(name = "before script {0}")
    @ValueSource(ints = {1, 2, 3, 4})
    void anEvictionDuringTheWriteBackFreesNoKeyThoughInfoIsDenied(int evictedBefore) {
        records.journal().write(record(KeyPhase.ANSWERED, 1));
        loop.advance(100);
        evictAllButTheRoster();
        AtomicInteger scripts = new AtomicInteger();
        redis.beforeEachScript(() -> {
            if (scripts.incrementAndGet() == evictedBefore) {
                evictAllButTheRoster();
            }
        });

        recoverIn("second");
        Future<RecordStore.Swap> repeat = claim();
        if (repeat.failed()) {
            assertThat(keyspace.field(SEATS, "lost-in")).isEqualTo("second");
            recoverIn("third");
            repeat = claim();
        }

        assertThat(repeat.result().done()).isFalse();
        assertThat(repeat.result().standing().record().phase()).isEqualTo(KeyPhase.ANSWERED);
    }

    private void recoverIn(String epoch) {
        redis.send(Request.cmd(Command.HSET, SEATS, "epoch", epoch));
        records.writeBack(true);
        loop.advance(100);
    }

    private Future<RecordStore.Swap> claim() {
        Future<RecordStore.Swap> swap = store.compareAndSet(null, record(KeyPhase.CLAIMED, 2));
        loop.advance(100);
        return swap;
    }

    private void evictAllButTheRoster() {
        List.copyOf(keyspace.names()).stream()
                .filter(name -> !name.equals(SEATS))
                .forEach(redis::evict);
    }

    private static IdempotencyRecord record(KeyPhase phase, long stamp) {
        return KeyFixtures.record("pg", "order", phase, stamp, 0, KeyFixtures.DAY);
    }
}
