package dev.sluice.idempotency.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.testing.FakeLoop;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BoundedRecordsTest {
    private static final long MAX = 100_000;

    private final FakeLoop clock = new FakeLoop();
    private final BoundedRecords records = new BoundedRecords(clock, MAX);

    @Test
    void aFloodOfRefusedCallsPushesNoPaymentOut() {
        put("paid", KeyPhase.ANSWERED, 60_000);

        IntStream.range(0, 5000).forEach(i -> put("refused" + i, KeyPhase.FREE, 0));

        assertThat(records.get("paid").phase()).isEqualTo(KeyPhase.ANSWERED);
        assertThat(records.full()).isFalse();
        assertThat(records.forgotten()).isZero();
    }

    @Test
    void oldAnswersGoFirstThenOldKeysAndUnknownOnesLast() {
        put("lost", KeyPhase.UNKNOWN, 0);

        IntStream.range(0, 1000).forEach(i -> put("paid" + i, KeyPhase.ANSWERED, 2000));

        assertThat(records.get("paid999").phase()).isEqualTo(KeyPhase.ANSWERED);
        assertThat(records.get("paid900").phase()).isEqualTo(KeyPhase.EXECUTED);
        assertThat(records.get("paid0")).isNull();
        assertThat(records.get("lost")).isNotNull();
        assertThat(records.forgotten() + records.size()).isEqualTo(1001);
    }

    @Test
    void theBoundHoldsAndExpiryGivesEveryByteBack() {
        Random random = new Random(1);
        for (int i = 0; i < 20_000; i++) {
            put(
                    "id" + random.nextInt(2000),
                    KeyFixtures.ENDS.get(random.nextInt(4)),
                    random.nextInt(150_000) >> random.nextInt(10));
            assertThat(records.bytes()).isLessThanOrEqualTo(MAX);
        }

        clock.advance(1000);
        records.dropExpired();

        assertThat(records.bytes()).isZero();
    }

    private void put(String id, KeyPhase state, int answerBytes) {
        records.put(KeyFixtures.record("pg", id, state, 1, answerBytes, 1000));
        records.forgetOldest();
    }
}
