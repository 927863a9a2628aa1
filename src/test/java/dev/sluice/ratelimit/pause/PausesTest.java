package dev.sluice.ratelimit.pause;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cluster.roster.RedisClockOffset;
import dev.sluice.testing.FakeLoop;
import org.junit.jupiter.api.Test;

class PausesTest {
    private final FakeLoop loop = new FakeLoop();
    private final Pauses here = replica();
    private final Pauses there = replica();

    @Test
    void aShorterPauseDoesNotCutALongerOne() {
        here.pause(Pauses.ALL, 30_000);
        there.pause(Pauses.ALL, 5000);
        there.merge(here.known());
        loop.advance(10_000);

        assertThat(there.remaining(Pauses.ALL)).isEqualTo(20_000);
    }

    @Test
    void resumingVoidsEarlierPausesEvenIfTheyArriveLateButNotLaterOnes() {
        there.pause(Pauses.ALL, 30_000);
        loop.advance(1);
        here.resume();
        here.merge(there.known());
        assertThat(here.remaining(Pauses.ALL)).isZero();

        here.pause("merchant", 1000);
        there.merge(here.known());
        assertThat(there.remaining(Pauses.ALL)).isZero();
        assertThat(there.remaining("merchant")).isEqualTo(1000);
    }

    @Test
    void moreKeysThanFitPauseTheWholeUpstreamSoThatNoneIsForgotten() {
        for (int i = 0; i <= PauseSet.MAX_KEYS; i++) {
            here.pause("key-" + i, 1000 + i);
        }

        assertThat(here.known().pauses()).hasSize(PauseSet.MAX_KEYS).doesNotContainKey("key-0");
        assertThat(here.remaining(Pauses.ALL)).isGreaterThanOrEqualTo(1000);
    }

    private Pauses replica() {
        return new Pauses(loop, () -> new RedisClockOffset(FakeLoop.EPOCH, FakeLoop.EPOCH), () -> {});
    }
}
