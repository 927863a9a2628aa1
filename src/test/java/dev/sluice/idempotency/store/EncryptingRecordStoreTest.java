package dev.sluice.idempotency.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Clock;
import dev.sluice.encryption.SecretKeys;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.RecordFacts;
import dev.sluice.testing.Await;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class EncryptingRecordStoreTest extends RecordStoreContract {
    private final RecordStore raw =
            new MemoryRecordStore(upstream, Clock.SYSTEM, new BoundedRecords(Clock.SYSTEM, 8 << 20));
    private final RecordStore store = with("a".repeat(32));

    @Override
    protected RecordStore store() {
        return store;
    }

    @Override
    protected <T> T await(Supplier<Future<T>> work) {
        return Await.result(work.get());
    }

    @Test
    void aRecordUnderAnotherKeyNeitherChangesNorHoldsUpTheOthers() {
        RecordStore wrong = with("b".repeat(32));
        merge(record("a", KeyPhase.UNKNOWN, 1).rescheduled(1, RecordFacts.NONE.with(Fact.PER, "shop")));
        wrong.merge(List.of(record("b", KeyPhase.UNKNOWN, 1).rescheduled(2, RecordFacts.NONE)));
        IdempotencyRecord seen = wrong.find(List.of("a"), true).result().get(0).record();

        assertThat(seen.isEncrypted()).isTrue();
        assertThat(seen.toString()).doesNotContain("shop", "주문", "request.credential");
        assertThat(wrong.compareAndSet(seen, seen.settled(KeyPhase.FREE, later)).cause())
                .hasMessageContaining("SLUICE_SECRET_KEY");
        assertThat(wrong.due(DuePlace.ASK, Long.MAX_VALUE, 0, 1).result()).containsExactly("b");
        assertThat(find("a").facts().text(Fact.PER)).isEqualTo("shop");
    }

    private RecordStore with(String key) {
        return new EncryptingRecordStore(raw, new SecretKeys(key, id -> {}), Clock.SYSTEM);
    }
}
