package dev.sluice.idempotency.index;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.idempotency.record.UsedKey;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class UsedKeyTableTest {
    private static final long NOW = 1_900_000_000_000L;

    @Test
    void aMillionKeysFitThirtyTwoMebibytes() {
        UsedKeyTable table = new UsedKeyTable(32 << 20);
        IntStream.range(0, 1_000_000).forEach(i -> table.put("pg", key(i), NOW));
        assertThat(table.bytes()).isLessThanOrEqualTo(32 << 20);
        assertThat(table.forgotten()).isZero();
        assertThat(IntStream.range(0, 1_000_000)
                        .allMatch(i -> table.get(key(i).hash(), NOW).equals(Optional.of(key(i)))))
                .isTrue();
        assertThat(table.get(key(-1).hash(), NOW)).isEmpty();
    }

    @Test
    void pastTheBoundTheOldestGoFirst() {
        UsedKeyTable table = new UsedKeyTable(1 << 20);
        IntStream.range(0, 100_000).forEach(i -> table.put("pg", key(i), NOW));
        assertThat(table.bytes()).isLessThanOrEqualTo(1 << 20);
        assertThat(table.size() + table.forgotten()).isEqualTo(100_000);
        assertThat(IntStream.range(0, 100_000)
                        .filter(i -> table.get(key(i).hash(), NOW).isEmpty())
                        .max()
                        .orElseThrow())
                .isLessThan(75_000);
    }

    @Test
    void expiredKeysMakeRoomAndUpstreamsStayApart() {
        UsedKeyTable table = new UsedKeyTable(1 << 20);
        IntStream.range(0, 20_000)
                .forEach(i -> table.put("old", new UsedKey(key(-1 - i).hash(), 5, NOW / 1000), NOW - 1));
        IntStream.range(0, 25_000).forEach(i -> table.put(i % 5 == 0 ? "a" : "b", key(i), NOW));
        assertThat(table.forgotten()).isZero();
        assertThat(IntStream.range(0, UsedKeyTable.SEGMENTS)
                        .map(segment -> table.entries("a", segment, NOW).size())
                        .sum())
                .isEqualTo(5000);
    }

    @Test
    void anEarlierEntryNeverReplacesALaterOne() {
        UsedKeyTable table = new UsedKeyTable(1 << 20);
        UsedKey later = key(2);
        table.put("pg", later, NOW);
        table.put("pg", new UsedKey(later.hash(), later.order() - 1, later.expirySeconds()), NOW);
        assertThat(table.get(later.hash(), NOW)).contains(later);
    }

    private static UsedKey key(int number) {
        return new UsedKey(new SplittableRandom(number).nextLong(), (NOW + number) * 4 + 3, NOW / 1000 + 86_400);
    }
}
