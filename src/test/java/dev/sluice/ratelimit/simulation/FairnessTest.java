package dev.sluice.ratelimit.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ratelimit.LimitFixtures;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How two replicas under overload divide a limit, how much of it they use, and what they tell refused calls. */
class FairnessTest {
    private static final long RUN = 20_000;

    private Simulation world;

    @AfterEach
    void noWindowWasOverItsLimit() {
        assertThat(world.partner().breach()).isNull();
    }

    /** Each digit is a replica that the caller uses. */
    @ParameterizedTest
    @CsvSource({"0, 0, 50", "0, 1, 50", "01, 01, 50", "0, 1, 10"})
    void aQuietCallerGetsAllThatItAsksForWithinAWindow(String floodVia, String quietVia, int limit) {
        start("limits: [" + limit + "/s]", 10);
        offer("flood", 300, 3000, floodVia);
        List<SimulatedCall> quiet = offer("quiet", limit / 10.0, 3000, quietVia);
        world.runFor(RUN + 3000);

        assertThat(quiet)
                .isNotEmpty()
                .filteredOn(call -> !call.wasGranted() || call.waited() >= 1150)
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "'limits: [40/s]', 0, 0",
        "'limits: [40/s]', 0, 1",
        "'limits: [40/s]', 01, 01",
        "'limits: [40/s]', 0, 01",
        "'concurrency: 4', 0, 1"
    })
    void busyCallersAreServedByWeight(String policy, String heavyVia, String lightVia) {
        start(policy, 100);
        List<SimulatedCall> light = offer("light", 200, 3000, lightVia);
        List<SimulatedCall> heavy = offer("heavy", 60, 3000, heavyVia);
        world.runFor(RUN + 3000);

        assertThat((double) grantedAfterWarmUp(heavy) / grantedAfterWarmUp(light))
                .isBetween(2.6, 3.4);
    }

    @Test
    void aFloodOfEverNewValuesCannotStarveASteadyOne() {
        start("limits: [50/s]\nfair-per: header:Merchant-Id", 10);
        world.offerSteadily(i -> "shop-" + i, 60, RUN, 3000, 0);
        List<SimulatedCall> steady = offer("steady", 0.2, 3000, "1");
        world.runFor(RUN + 3000);

        assertThat(steady).filteredOn(SimulatedCall::wasGranted).hasSizeGreaterThanOrEqualTo(3);
    }

    @Test
    void aQuietCallerGetsItsTurnAtAConcurrencyLimitThatAnotherReplicaFills() {
        start("concurrency: 4", 100);
        offer("flood", 200, 3000, "0");
        List<SimulatedCall> quiet = offer("quiet", 3, 3000, "1");
        world.runFor(RUN + 3000);

        assertThat(quiet)
                .isNotEmpty()
                .filteredOn(call -> !call.wasGranted() || call.waited() >= 500)
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"01, 5000", "01, 2000", "0000000001, 5000", "0, 1000"})
    void aSlowPartnerGetsMostOfItsLimitAndRefusalsComeAtOnce(String via, long maxWait) {
        start("limits: [50/s]\nmargin: 80ms", 1500);
        List<SimulatedCall> calls = offer("one", 150, maxWait, via);
        world.runFor(3000);
        long from = world.loop().millis();
        world.runFor(RUN - 3000);
        double used = world.partner().slotsSince(from) / (50.0 * (RUN - 3000) / 1000);
        world.runFor(maxWait);

        List<SimulatedCall> refused =
                calls.stream().filter(call -> !call.wasGranted()).toList();
        assertThat(used).isGreaterThan(0.88);
        assertThat(refused.stream().filter(call -> call.waited() <= 250).count() / (double) refused.size())
                .isGreaterThan(0.95);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"20/s", "100/10s", "20/s, 50/5s", "{rate: 40/10s, window: fixed}", "{rate: 10/s, spread: true}"})
    void aRefusedCallIsServedAfterRetryAfterAndNotMuchEarlier(String limits) {
        start("limits: [" + limits + "]", 30);
        List<SimulatedCall> calls = world.offerSteadily(i -> "one", 100, 4000, 2000, 0, 1);
        world.runFor(4000);
        SimulatedCall last = calls.stream()
                .filter(call -> call.refusal() != null)
                .reduce((a, b) -> b)
                .orElseThrow();
        long retryAt = last.offeredAt() + last.waited() + last.refusal().retryAfterMillis();

        world.runUntil(retryAt - 1500);
        SimulatedCall early = world.replica(0).offer(LimitFixtures.message("one"), 0);
        world.runUntil(retryAt + 100);
        SimulatedCall onTime = world.replica(0).offer(LimitFixtures.message("one"), 0);
        world.runFor(1000);

        assertThat(last.refusal().limit()).isNotNull();
        assertThat(List.of(early.wasGranted(), onTime.wasGranted())).containsExactly(false, true);
    }

    @Test
    void aBurstThatFitsWithinItsMaxWaitIsServedWhole() {
        for (int sinceHeartbeat = 0; sinceHeartbeat < 250; sinceHeartbeat += 3) {
            start("limits: [50/s]", 30);
            world.runFor(sinceHeartbeat);
            List<SimulatedCall> calls = world.offerSteadily(i -> "one", 2000, 100, 3400, 0, 1);
            world.runFor(5000);

            assertThat(calls)
                    .hasSize(200)
                    .filteredOn(call -> !call.wasGranted())
                    .isEmpty();
        }
    }

    private void start(String policy, long answerTime) {
        world = new Simulation(policy);
        world.setAnswerTime(answerTime);
        world.start(0);
        world.start(1);
        world.runFor(2000);
    }

    private List<SimulatedCall> offer(String caller, double perSecond, long maxWait, String via) {
        return world.offerSteadily(
                i -> caller,
                perSecond,
                RUN,
                maxWait,
                via.chars().map(digit -> digit - '0').toArray());
    }

    private static long grantedAfterWarmUp(List<SimulatedCall> calls) {
        return calls.stream()
                .filter(call -> call.wasGranted() && call.offeredAt() > 6000)
                .count();
    }
}
