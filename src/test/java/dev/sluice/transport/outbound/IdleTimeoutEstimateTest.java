package dev.sluice.transport.outbound;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class IdleTimeoutEstimateTest {
    private final AtomicLong now = new AtomicLong();
    private final IdleTimeoutEstimate estimate = new IdleTimeoutEstimate(now::get);

    @Test
    void assumesFiveSecondsAndAvoidsTheLastQuarter() {
        assertThat(estimate.isNear(3749)).isFalse();
        assertThat(estimate.isNear(3750)).isTrue();
    }

    @Test
    void takesTheShortestOfWhatIsAnnouncedAndSeen() {
        estimate.onAnnounced(2000);
        assertThat(estimate.millis()).isEqualTo(2000);

        estimate.onClosed(400);
        estimate.onClosed(430);
        assertThat(estimate.millis()).isEqualTo(400);
    }

    @Test
    void forgetsACloseThatAnotherConnectionFarOutlives() {
        estimate.onClosed(3);
        estimate.onStillOpen(50);
        assertThat(estimate.millis()).isEqualTo(3);

        estimate.onStillOpen(200);
        assertThat(estimate.millis()).isEqualTo(5000);

        estimate.onClosed(3);
        estimate.onClosed(1000);
        assertThat(estimate.millis()).isEqualTo(1000);
    }

    @Test
    void remembersAnUnannouncedDropForFiveMinutesWhateverLooksOpen() {
        estimate.onFoundClosed(800);
        estimate.onStillOpen(4000);
        assertThat(estimate.millis()).isEqualTo(800);

        now.addAndGet(300_000);
        assertThat(estimate.millis()).isEqualTo(5000);
    }
}
