package dev.sluice.idempotency.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.core.Clock;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.RecordFacts;
import dev.sluice.testing.Await;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class MemoryRecordStoreTest extends RecordStoreContract {
    private final BoundedRecords records = new BoundedRecords(Clock.SYSTEM, 1 << 20);
    private final RecordStore store = new MemoryRecordStore(upstream, Clock.SYSTEM, records);

    @Override
    protected RecordStore store() {
        return store;
    }

    @Override
    protected <T> T await(Supplier<Future<T>> work) {
        return Await.result(work.get());
    }

    @Test
    void aFullNodeRefusesNewKeysAndForgetsNone() {
        assertThatThrownBy(() -> {
                    for (int i = 0; i < 10_000; i++) {
                        merge(claim("id" + i, 1)
                                .as(KeyPhase.SENDING, RecordFacts.NONE)
                                .executed(Buffer.buffer(new byte[1000]), later));
                    }
                })
                .isInstanceOfSatisfying(
                        Refusal.class, refusal -> assertThat(refusal.problem()).isEqualTo(Problem.OVERLOADED));
        assertThat(find("id0").phase()).isEqualTo(KeyPhase.EXECUTED);
    }

    @Test
    void anotherUpstreamSeesNoneOfItsRecords() {
        claim("a", 1);
        assertThat(new MemoryRecordStore("other", Clock.SYSTEM, records)
                        .find(List.of("a"), true)
                        .result())
                .isEmpty();
    }
}
