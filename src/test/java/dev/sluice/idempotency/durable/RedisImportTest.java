package dev.sluice.idempotency.durable;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Priority;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.RedisKeyIndex;
import dev.sluice.idempotency.store.RedisRecordStore;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.FixedFleet;
import dev.sluice.testing.InMemoryKeyspace;
import dev.sluice.testing.InMemoryRedis;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import org.junit.jupiter.api.Test;

class RedisImportTest {
    private final FakeLoop loop = new FakeLoop();
    private final InMemoryRedis link = server();
    private final RecordStore source = storeOn(link);
    private final RecordStore target = storeOn(server());

    @Test
    void aDeferredCallThatAReplicaHasTakenIsImported() {
        IdempotencyRecord taken = deferred("payout").taken("worker", 5, 0, "epoch");
        assertThat(runWith(taken, record("paid", KeyPhase.ANSWERED))).isTrue();

        assertThat(imported("payout", "paid"))
                .containsExactly(
                        taken.version(), record("paid", KeyPhase.ANSWERED).version());
    }

    @Test
    void aClaimThatMayYetBeTakenBackNeitherAppearsNorReplacesAnything() {
        target.merge(List.of(deferred("payout")));
        assertThat(runWith(deferred("payout").taken("worker", 5, 0, "epoch"), record("queued", KeyPhase.CLAIMED)))
                .isTrue();

        assertThat(imported("payout", "queued"))
                .containsExactly(deferred("payout").version());
    }

    @Test
    void itIsNotCompleteWhileANewClaimHidesThatADeferredCallWasWithdrawn() {
        target.merge(List.of(deferred("payout")));

        assertThat(runWith(KeyFixtures.record("pg", "payout", KeyPhase.CLAIMED, 9, 0, KeyFixtures.DAY)))
                .isFalse();
        assertThat(runWith(KeyFixtures.record("pg", "payout", KeyPhase.FREE, 9, 0, KeyFixtures.DAY)))
                .isTrue();
        assertThat(imported("payout")).containsExactly("free 0 owner 9");
    }

    /** Gives whether the import was complete. */
    private boolean runWith(IdempotencyRecord... inRedis) {
        source.merge(List.of(inRedis));
        loop.advance(100);
        Future<Boolean> whole = new RedisImport(loop, new RedisKeyIndex("pg", link), source, target).run(() -> true);
        loop.advance(100);
        return whole.result();
    }

    private List<String> imported(String... ids) {
        return target.find(List.of(ids), true).result().stream()
                .map(stored -> stored.record().version())
                .toList();
    }

    private static IdempotencyRecord deferred(String id) {
        var deferral = new Deferral("token", "POST /payouts", null, null, Priority.NORMAL, 1, KeyFixtures.DAY);
        return record(id, KeyPhase.CLAIMED).deferred(deferral, Buffer.buffer("request"), KeyFixtures.DAY);
    }

    private static IdempotencyRecord record(String id, KeyPhase phase) {
        return KeyFixtures.record("pg", id, phase, 1, 10, KeyFixtures.DAY);
    }

    private RecordStore storeOn(InMemoryRedis server) {
        return new RedisRecordStore("pg", loop, server, new FixedFleet(1, server));
    }

    private static InMemoryRedis server() {
        return new InMemoryRedis(new InMemoryKeyspace(System::currentTimeMillis), "run", true);
    }
}
