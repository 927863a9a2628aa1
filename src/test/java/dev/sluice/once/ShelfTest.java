package dev.sluice.once;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.once.Receipt.State;
import dev.sluice.testing.FakeLoop;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ShelfTest {
    private static final long MAX = 100_000;

    private final FakeLoop clock = new FakeLoop();
    private final Shelf shelf = new Shelf(clock, MAX);

    @Test
    void aFloodOfRefusedCallsPushesNoPaymentOut() {
        put("paid", State.ANSWERED, 60_000);

        IntStream.range(0, 5000).forEach(i -> put("refused" + i, State.FREE, 0));

        assertThat(shelf.get("paid").state()).isEqualTo(State.ANSWERED);
        assertThat(shelf.full()).isFalse();
        assertThat(shelf.forgotten()).isZero();
    }

    @Test
    void oldAnswersGoFirstThenOldKeysAndUnknownOnesLast() {
        put("lost", State.UNKNOWN, 0);

        IntStream.range(0, 1000).forEach(i -> put("paid" + i, State.ANSWERED, 2000));

        assertThat(shelf.get("paid999").state()).isEqualTo(State.ANSWERED);
        assertThat(shelf.get("paid900").state()).isEqualTo(State.EXECUTED);
        assertThat(shelf.get("paid0")).isNull();
        assertThat(shelf.get("lost")).isNotNull();
        assertThat(shelf.forgotten() + shelf.size()).isEqualTo(1001);
    }

    @Test
    void theBoundHoldsAndExpiryGivesEveryByteBack() {
        Random random = new Random(1);
        for (int i = 0; i < 20_000; i++) {
            put(
                    "id" + random.nextInt(2000),
                    Fixtures.ENDS.get(random.nextInt(4)),
                    random.nextInt(150_000) >> random.nextInt(10));
            assertThat(shelf.bytes()).isLessThanOrEqualTo(MAX);
        }

        clock.advance(1000);
        shelf.dropExpired();

        assertThat(shelf.bytes()).isZero();
    }

    private void put(String id, State state, int answerBytes) {
        shelf.put(Fixtures.receipt("pg", id, state, 1, answerBytes, 1000));
        shelf.forgetOldest();
    }
}
