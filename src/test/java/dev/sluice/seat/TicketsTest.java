package dev.sluice.seat;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class TicketsTest {
    @Test
    void theHandsOfAnyNumberOfSeatsAddUpToAnyAmountAndDifferLittle() {
        for (int seats = 1; seats <= 70; seats++) {
            for (long amount : new long[] {0, 1, 2, 7, 50, 59, 61, 1000, 123_456_789}) {
                int players = seats;
                List<Long> parts = IntStream.range(0, seats)
                        .mapToObj(place -> Tickets.ALL.deal(place, players).of(amount))
                        .toList();

                assertThat(parts.stream().mapToLong(Long::longValue).sum()).isEqualTo(amount);
                assertThat(Collections.max(parts) - Collections.min(parts)).isLessThanOrEqualTo(amount / 60 + 1);
            }
        }
    }

    @Test
    void aPartNeverShrinksWhenTheAmountGrows() {
        Tickets hand = Tickets.ALL.deal(2, 7);

        assertThat(LongStream.range(-5, 500).map(hand::of).toArray()).isSorted();
    }

    @Test
    void remaindersGoOutBySeatOrder() {
        assertThat(IntStream.range(0, 3)
                        .mapToObj(place -> Tickets.ALL.deal(place, 3).of(50)))
                .containsExactly(17L, 17L, 16L);
    }
}
