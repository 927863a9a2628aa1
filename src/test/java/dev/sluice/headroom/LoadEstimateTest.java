package dev.sluice.headroom;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.headroom.probe.LoadProbe;
import dev.sluice.headroom.probe.TransactionRate;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LoadEstimateTest {
    private final LoadEstimate estimate = new LoadEstimate();
    private long now;

    @Test
    void aHigherLoadCountsAtOnce() {
        assertThat(loadsAfter(500, 500, 500, 500, 900)).endsWith(900.0);
    }

    @Test
    void aLowerLoadCountsAsItLasts() {
        loadsAfter(900, 900, 900, 900, 900);
        assertThat(loadsAfter(400, 400, 400, 400, 400)).containsExactly(800.0, 700.0, 600.0, 500.0, 400.0);
    }

    @Test
    void oneHighReadingIsNotHeldWhole() {
        assertThat(loadsAfter(500, 500, 500, 600, 500)).endsWith(520.0);
    }

    private List<Double> loadsAfter(double... readings) {
        List<Double> loads = new ArrayList<>();
        for (double reading : readings) {
            now += TransactionRate.PERIOD_MILLIS;
            estimate.measure(now, new LoadProbe.Reading(reading, 0), 1, 1);
            loads.add(estimate.load());
        }
        return loads;
    }
}
