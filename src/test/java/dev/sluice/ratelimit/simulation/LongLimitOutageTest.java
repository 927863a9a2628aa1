package dev.sluice.ratelimit.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Problem;
import dev.sluice.ratelimit.LimitFixtures;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Long and {@code per} limits that have no shorter limit beside them, when Redis or a replica is lost. */
class LongLimitOutageTest {
    private static final String PER = "{rate: 100/min, per: 'header:Merchant-Id'}";

    private Simulation world;

    @AfterEach
    void noWindowWasOverItsLimit() {
        assertThat(world.partner().breach()).isNull();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "5000/h",
                "{rate: 5000/day, window: fixed}",
                "600/min",
                PER,
                "{rate: 1000/day, per: 'header:Merchant-Id'}"
            })
    void oneThatIsFarFromSpentFlowsWithoutRedisAlsoForNewValues(String limit) {
        start(limit, false);
        List<SimulatedCall> calls = world.offerSteadily(i -> "shop-" + i / 10, 3, 60_000, 5000, 0, 1);
        world.runFor(10_000);
        world.redis().crash(0);
        world.runFor(20_000);
        world.redis().restart();
        world.runFor(10_000);
        world.redis().freeze();
        world.runFor(30_000);

        assertThat(calls).allMatch(SimulatedCall::wasGranted);
    }

    @ParameterizedTest
    @ValueSource(strings = {"5000/h", PER})
    void itFlowsAfterRedisAndAReplicaAreLostTogether(String limit) {
        start(limit, false);
        List<SimulatedCall> calls = world.offerSteadily(i -> "shop-" + i / 5, 3, 90_000, 5000, 0);
        world.runFor(10_000);
        world.redis().crash(Long.MAX_VALUE);
        world.replica(1).process().kill();
        world.runFor(10_000);
        world.redis().restart();
        world.runFor(20_000);
        world.start(1);
        world.runFor(60_000);

        assertThat(calls).allMatch(SimulatedCall::wasGranted);
    }

    @ParameterizedTest
    @ValueSource(strings = {"5000/h", PER})
    void aBurstRaisesTheCeilingWithoutARefusal(String limit) {
        start(limit, false);
        List<SimulatedCall> calls = world.offerSteadily(i -> "shop", 1000, 100, 0, 0, 1);
        world.runFor(2000);

        assertThat(calls)
                .isNotEmpty()
                .filteredOn(call -> !call.wasGranted() || call.waited() >= 600)
                .isEmpty();
    }

    @Test
    void manyValuesThatRaiseTheirCeilingsAtOnceAreNotHeldUp() {
        start(PER, false);
        List<SimulatedCall> calls = world.offerSteadily(i -> "shop-" + i / 40, 2000, 4000, 0, 0);
        world.runFor(6000);

        assertThat(calls)
                .filteredOn(call -> !call.wasGranted() || call.waited() > 700)
                .isEmpty();
    }

    @Test
    void aCallThatCostsSeveralSecondsOfTheCeilingFlowsWithoutRedisAndIsCountedIfItsReplicaDies() {
        world = new Simulation("limits: [300/min]\nroutes: [{match: /**, cost: 25}]\nunmatched: refuse");
        world.setSeatTimeout(30_000);
        world.start(0);
        world.start(1);
        world.runFor(2000);
        world.redis().crash(0);
        world.runFor(5000);
        List<SimulatedCall> calls = world.offerSteadily(i -> "shop", 0.25, 24_000, 5000, 0, 1);
        world.runFor(30_000);
        assertThat(calls).allMatch(SimulatedCall::wasGranted);

        world.offerSteadily(i -> "shop", 20, 40_000, 0, 0, 1);
        world.runFor(40_000);
        world.replica(1).process().kill();
        world.redis().restart();
        world.offerSteadily(i -> "shop", 20, 150_000, 0, 0);
        world.runFor(150_000);
    }

    @Test
    void aValueThatIsSpentHoldsUpNoOtherWithoutRedis() {
        start(PER, false);
        world.offerSteadily(i -> "busy", 50, 30_000, 0, 0);
        world.runFor(5000);
        world.redis().crash(0);
        world.offerSteadily(i -> "busy", 50, 25_000, 0, 1);
        List<SimulatedCall> quiet = world.offerSteadily(i -> "quiet", 1, 20_000, 5000, 0, 1);
        world.runFor(30_000);

        assertThat(quiet).allMatch(SimulatedCall::wasGranted);
    }

    @Test
    void besideAReleasedReplicaCallsWaitForRedisAndAreThenToldThatItIsAway() {
        start("5000/h", true);
        world.redis().crash(0);
        world.runFor(3000);
        SimulatedCall call = world.replica(0).offer(LimitFixtures.message("shop"), 2000);
        world.runFor(3000);

        assertThat(call.waited()).isBetween(1800L, 2000L);
        assertThat(call.refusal().problem()).isEqualTo(Problem.STATE_UNAVAILABLE);
        assertThat(call.refusal().retryAfterMillis()).isLessThanOrEqualTo(1000);
    }

    @Test
    void restartsCostItLittle() {
        start("5000/h", false);
        for (int crash = 0; crash < 10; crash++) {
            world.replica(1).process().kill();
            world.runFor(5000);
            world.start(1);
            world.runFor(5000);
        }
        world.offerSteadily(i -> "shop", 500, 10_000, 1000, 0, 1);
        world.runFor(12_000);

        assertThat(world.partner().slotsSince(0)).isGreaterThan(4400);
    }

    private void start(String limit, boolean oneIsReleased) {
        world = new Simulation("limits: [" + limit + "]");
        world.setAnswerTime(20);
        world.start(0);
        world.start(1, oneIsReleased);
        world.runFor(2000);
    }
}
