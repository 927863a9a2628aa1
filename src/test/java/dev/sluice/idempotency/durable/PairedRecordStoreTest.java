package dev.sluice.idempotency.durable;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.idempotency.index.IndexFixtures;
import dev.sluice.idempotency.index.UsedKeyTable;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.FixedFleet;
import dev.sluice.testing.InMemoryKeyspace;
import dev.sluice.testing.InMemoryRedis;
import io.vertx.core.Future;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PairedRecordStoreTest {
    private final FakeLoop loop = new FakeLoop();
    private final InMemoryRedis redis = new InMemoryRedis(new InMemoryKeyspace(loop::epochMillis), "run", false);
    private final SimulatedPostgresClient postgres =
            new SimulatedPostgresClient(loop, loop, new SimulatedPostgres(loop), new SplittableRandom(1), id -> {});
    private final UsedKeyTable usedKeys = new UsedKeyTable(1 << 20);
    private final RecordStore store =
            new SimulatedStorePair("pg", loop, redis, new FixedFleet(1, redis), postgres, usedKeys).store();

    /** An early import took the key's first claim, and Redis lost its last record before the final import. */
    @ParameterizedTest
    @CsvSource({
        "FREE, UNKNOWN, 2, LOST",
        "FREE, ANSWERED, 2, EXECUTED",
        "SENDING, ANSWERED, 1, EXECUTED",
        "FREE, UNKNOWN, 1, CLAIMED",
        "CANCELLING, ANSWERED, 1, CLAIMED"
    })
    void theIndexOverrulesAnOutdatedImport(KeyPhase imported, KeyPhase lost, long lostStamp, KeyPhase stands) {
        IdempotencyRecord held = record(imported, 1);
        postgres.merge(List.of(held));
        IndexFixtures.learn(usedKeys, record(lost, lostStamp), postgres.now());
        loop.advance(2000);

        Future<RecordStore.Swap> swap = store.compareAndSet(held, record(KeyPhase.CLAIMED, 3));
        loop.advance(500);
        var found = postgres.find(List.of("order"), false);
        loop.advance(500);

        assertThat(swap.result().done()).isEqualTo(stands == KeyPhase.CLAIMED);
        assertThat(found.result().get(0).record().phase()).isEqualTo(stands);
    }

    private static IdempotencyRecord record(KeyPhase phase, long stamp) {
        return KeyFixtures.record("pg", "order", phase, stamp, 0, KeyFixtures.DAY);
    }
}
