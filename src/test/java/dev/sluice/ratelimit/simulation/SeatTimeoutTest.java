package dev.sluice.ratelimit.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cluster.membership.Seat;
import io.vertx.core.Promise;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Three replicas under overload, each with a seat timeout of 15 s. */
class SeatTimeoutTest {
    private final Simulation world = new Simulation("limits: [60/s]");

    @BeforeEach
    void startThree() {
        world.setSeatTimeout(15_000);
        world.setAnswerTime(10);
        IntStream.range(0, 3).forEach(world::start);
        world.offer(10, 100, 1000);
        world.runFor(3000);
    }

    @AfterEach
    void noWindowWasOverItsLimit() {
        assertThat(world.partner().breach()).isNull();
    }

    @Test
    void aDeadReplicasShareComesBackAfterItsTimeout() {
        world.replica(0).process().kill();

        assertThat(slotsPerSecondAfter(5000)).isBetween(36L, 40L);
        assertThat(slotsPerSecondAfter(10_000)).isGreaterThan(54);
    }

    @Test
    void soDoThoseOfACrashLoopWithANewIdAtEachStart() {
        for (int host : new int[] {0, 3, 4}) {
            world.start(host);
            world.runFor(3000);
            world.replica(host).process().kill();
        }

        assertThat(slotsPerSecondAfter(25_000)).isGreaterThan(54);
    }

    @Test
    void aReplicaThatAloneIsCutOffStopsBeforeThen() {
        world.wire(0).repliesCut++;
        world.runFor(12_000);
        assertThat(world.replica(0).seat().mode()).isEqualTo(Seat.Mode.SHARE);
        world.runFor(2000);

        assertThat(world.replica(0).seat().mode()).isEqualTo(Seat.Mode.UNAVAILABLE);
        assertThat(world.replica(1).seat().members()).hasSize(3);
        assertThat(slotsPerSecondAfter(6000)).isGreaterThan(54);
    }

    @Test
    void aMajorityWithoutRedisGoesOnAndKeepsItsSeats() {
        world.wire(0).requestsCut++;
        world.wire(1).requestsCut++;

        assertThat(slotsPerSecondAfter(60_000)).isGreaterThanOrEqualTo(54);
        assertThat(world.replica(2).seat().members()).hasSize(3);
    }

    @Test
    void theSurvivorsOfADeadNodeGoOnWithoutRedis() {
        world.redis().crash(Long.MAX_VALUE);
        world.replica(0).process().kill();

        assertThat(slotsPerSecondAfter(60_000)).isBetween(36L, 40L);
        world.redis().restart();
        assertThat(slotsPerSecondAfter(25_000)).isGreaterThan(54);
    }

    @Test
    void aNewReplicaIsNotReadyBeforeASlowWriteBackHasSucceeded() {
        Promise<Void> writeBack = Promise.promise();
        world.restorers().add((upstream, lost) -> writeBack.future());
        world.start(3);
        world.runFor(8000);
        assertThat(world.replica(3).seat().ready()).isFalse();

        writeBack.complete();
        world.runFor(3000);
        assertThat(world.replica(3).seat().ready()).isTrue();
    }

    /** Over the five seconds that follow. */
    private long slotsPerSecondAfter(long millis) {
        world.runFor(millis);
        long from = world.loop().millis();
        world.runFor(4999);
        return world.partner().slotsSince(from) / 5;
    }
}
