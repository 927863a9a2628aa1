package dev.sluice.ratelimit.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MemoryLedgerTest extends LedgerContract {
    @Override
    SlotLedger emptyLedger() {
        return new MemoryLedger(() -> now);
    }

    @Test
    void aMillionValuesStayWithinTheBound() {
        int turnedAway = 0;
        for (int i = 0; i < 1_000_000; i++) {
            if (ledger.hasRoomFor("merchant-" + i)) {
                take(log("merchant-" + i, sliding(60_000, 5)), 1);
            } else {
                turnedAway++;
            }
        }

        assertThat(turnedAway).isEqualTo(1_000_000 - MemoryLedger.MAX_LOGS);
        assertThat(ledger.hasRoomFor("merchant-0")).isTrue();
        now += 62_000;
        assertThat(((MemoryLedger) ledger).logs()).isEmpty();
    }
}
