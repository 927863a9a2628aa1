package dev.sluice.cluster.roster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ShareSetTest {
    @Test
    void thePartsOfAnyNumberOfSeatsAddUpToAnyAmountAndDifferLittle() {
        for (int seats = 1; seats <= 70; seats++) {
            for (long amount : new long[] {0, 1, 2, 7, 50, 59, 61, 1000, 123_456_789}) {
                int count = seats;
                List<Long> parts = IntStream.range(0, seats)
                        .mapToObj(index -> ShareSet.ALL.partition(index, count).of(amount))
                        .toList();

                assertThat(parts.stream().mapToLong(Long::longValue).sum()).isEqualTo(amount);
                assertThat(Collections.max(parts) - Collections.min(parts)).isLessThanOrEqualTo(amount / 60 + 1);
            }
        }
    }

    @Test
    void aPartNeverShrinksWhenTheAmountGrows() {
        ShareSet part = ShareSet.ALL.partition(2, 7);

        assertThat(LongStream.range(-5, 500).map(part::of).toArray()).isSorted();
    }

    @Test
    void remaindersGoOutBySeatOrder() {
        assertThat(IntStream.range(0, 3)
                        .mapToObj(index -> ShareSet.ALL.partition(index, 3).of(50)))
                .containsExactly(17L, 17L, 16L);
    }
}
