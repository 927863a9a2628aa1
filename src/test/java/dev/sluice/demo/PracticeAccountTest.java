package dev.sluice.demo;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PracticeAccountTest {
    private final PracticeAccount account = new PracticeAccount();

    @Test
    void bansTheCallPastFiftyInAnySecondForHalfAnHour() {
        assertThat(IntStream.range(0, 50).allMatch(i -> account.admit(900))).isTrue();

        assertThat(account.admit(1899)).isFalse();
        assertThat(account.admit(1899 + 1_799_999)).isFalse();
        assertThat(account.admit(1899 + 1_800_000)).isTrue();
    }

    @Test
    void bansTheCallPastAThousandInAMinute() {
        assertThat(IntStream.range(0, 1000).allMatch(i -> account.admit(i * 20L)))
                .isTrue();

        assertThat(account.admit(60_000)).isTrue();
        assertThat(account.admit(60_001)).isFalse();
    }
}
