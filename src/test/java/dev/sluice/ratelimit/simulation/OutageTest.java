package dev.sluice.ratelimit.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cluster.membership.Seat;
import dev.sluice.ratelimit.LimitFixtures;
import dev.sluice.ratelimit.pause.Pauses;
import dev.sluice.ratelimit.unseen.UnseenUsage;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Chosen sequences in the simulation, above all those that take longer than a storm. */
class OutageTest {
    private static final long MINUTE = 60_000;

    private static final String LIMITS = "limits: [12/s, 120/20s]";

    private final Simulation world = new Simulation(1, LimitFixtures.upstream(LIMITS), any -> new UnseenUsage());

    @BeforeEach
    void startThreeUnderOverload() {
        IntStream.range(0, 3).forEach(world::start);
        world.offer(4, 250, 1000);
        world.runUntil(20_000);
    }

    @AfterEach
    void noWindowWasOverItsLimit() {
        assertThat(world.partner().breach()).isNull();
    }

    @Test
    void sharesLastThroughALongOutageWhileThePeersSayThatTheyHaveNoRedisEither() {
        world.redis().freeze();

        assertThat(slotsInTheMinuteUpTo(25 * MINUTE)).isGreaterThan(330);
    }

    @Test
    void aReplicaThatAloneIsCutOffStopsBeforeItsSeatIsFreed() {
        world.wire(0).repliesCut++;
        world.runUntil(9 * MINUTE);
        assertThat(world.replica(0).seat().mode()).isEqualTo(Seat.Mode.SHARE);
        world.runUntil(9 * MINUTE + 30_000);
        assertThat(world.replica(0).seat().mode()).isEqualTo(Seat.Mode.UNAVAILABLE);

        assertThat(slotsInTheMinuteUpTo(12 * MINUTE)).isGreaterThan(330);
        assertThat(world.replica(1).seat().members()).hasSize(2);
    }

    @Test
    void aCrashedReplicasShareIsWithheldForTenMinutes() {
        world.replica(0).process().kill();

        assertThat(slotsInTheMinuteUpTo(10 * MINUTE)).isBetween(220L, 240L);
        assertThat(slotsInTheMinuteUpTo(12 * MINUTE)).isGreaterThan(330);
    }

    @Test
    void aCleanShutdownWithholdsNothing() {
        world.replica(0).shutDown();

        assertThat(slotsInTheMinuteUpTo(80_000)).isGreaterThan(330);
    }

    @Test
    void aReplicaRestartedDuringAnOutageWaitsForThoseThatRememberMore() {
        world.redis().crash(Long.MAX_VALUE);
        world.replica(0).process().kill();
        world.start(0);
        world.runUntil(25_000);
        assertThat(world.replica(0).seat().mode()).isEqualTo(Seat.Mode.UNAVAILABLE);
        world.wire(1).requestsCut++;
        world.wire(2).requestsCut++;
        world.redis().restart();
        world.runUntil(25_700);
        world.wire(1).mend(true, false);
        world.wire(2).mend(true, false);

        assertThat(slotsInTheMinuteUpTo(2 * MINUTE)).isGreaterThan(330);
        assertThat(world.redis().mistakenForNew()).isFalse();
    }

    @Test
    void aPauseSeenWithoutRedisReachesTheOthersWhenItIsBack() {
        world.redis().freeze();
        world.runUntil(23_000);
        world.replica(0).pauses().pause(Pauses.ALL, MINUTE);
        world.redis().thaw();
        world.runUntil(28_000);
        world.redis().flush();
        world.runUntil(80_000);

        assertThat(world.partner().slotsSince(28_000)).isZero();
        assertThat(slotsInTheMinuteUpTo(3 * MINUTE)).isGreaterThan(330);
    }

    @Test
    void limitsWithoutRedisMayBeEditedWhileAReplicaIsCutOff() {
        world.wire(0).requestsCut++;
        world.runUntil(MINUTE + 7000);
        world.reload(LimitFixtures.upstream(LIMITS + "\nlimits-without-redis: refuse"));
        assertThat(slotsInTheMinuteUpTo(3 * MINUTE)).isGreaterThan(330);
        world.reload(LimitFixtures.upstream(LIMITS));

        assertThat(slotsInTheMinuteUpTo(5 * MINUTE)).isGreaterThan(330);
    }

    @Test
    void aCallThatCostsMoreThanAShareHoldsUpNoOther() {
        var costly = new Simulation(
                1,
                LimitFixtures.upstream("limits: [12/s]\nroutes: [{match: /big, cost: 5}]"),
                any -> new UnseenUsage());
        IntStream.range(0, 3).forEach(costly::start);
        costly.offer(4, 250, 5000);
        costly.runUntil(5000);
        costly.redis().freeze();
        costly.runUntil(70_000);

        assertThat(costly.partner().slotsSince(10_000)).isBetween(500L, 720L);
    }

    @Test
    void aReplicaInACrashLoopCostsALongQuotaOnlyItsDowntime() {
        var daily = new Simulation(1, LimitFixtures.upstream("limits: [3/s, 2000/day]"), any -> new UnseenUsage());
        IntStream.range(0, 3).forEach(daily::start);
        for (int crash = 1; crash <= 36; crash++) {
            daily.runUntil(crash * 6L * MINUTE);
            daily.replica(0).process().kill();
            daily.start(0);
        }
        daily.offer(4, 250, 1000);
        daily.runUntil(daily.loop().millis() + 20 * MINUTE);

        assertThat(daily.partner().slotsSince(0)).isBetween(1500L, 2000L);
    }

    private long slotsInTheMinuteUpTo(long time) {
        world.runUntil(time);
        return world.partner().slotsSince(time - MINUTE);
    }
}
