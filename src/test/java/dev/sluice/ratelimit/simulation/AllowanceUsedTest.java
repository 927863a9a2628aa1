package dev.sluice.ratelimit.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The figures in docs/guarantees.md: the part of a limit that three overloaded replicas use in a fault's first minute. */
class AllowanceUsedTest {
    enum Fault {
        NONE(world -> {}),
        REDIS_DOWN(world -> world.redis().crash(0)),
        REDIS_FLUSHED(world -> world.redis().flush()),
        ONE_CUT_OFF(world -> world.wire(0).requestsCut++),
        ONE_DEAD(world -> world.replica(0).process().kill()),
        REDIS_AND_ONE_DEAD(world -> {
            world.redis().crash(Long.MAX_VALUE);
            world.replica(0).process().kill();
        });

        @SuppressWarnings("ImmutableEnumChecker") // The actions hold no state.
        private final Consumer<Simulation> action;

        Fault(Consumer<Simulation> action) {
            this.action = action;
        }
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            NONE,               600, 97, 100
            REDIS_DOWN,         600, 93, 96
            REDIS_FLUSHED,      600, 95, 100
            ONE_CUT_OFF,        600, 96, 98
            ONE_CUT_OFF,         30, 93, 81
            ONE_DEAD,           600, 65, 65
            ONE_DEAD,            30, 79, 65
            REDIS_AND_ONE_DEAD,  30, 62, 63
            """)
    void percentUsed(Fault fault, long seatTimeoutSeconds, double ofShortLimit, double ofWhatIsLeftOfLongLimit) {
        double[] used = {
            100.0 * slotsInTheFirstMinute("60/s", 50, fault, seatTimeoutSeconds) / 3600,
            100.0 * slotsInTheFirstMinute("1200/h", 10, fault, seatTimeoutSeconds) / 1140
        };

        assertThat(used).containsExactly(new double[] {ofShortLimit, ofWhatIsLeftOfLongLimit}, within(2.0));
    }

    /** Before the fault, 60 calls are sent in 20 s. */
    private static long slotsInTheFirstMinute(
            String limit, int perSecondAndReplica, Fault fault, long seatTimeoutSeconds) {
        Simulation world = new Simulation("limits: [" + limit + "]");
        world.setSeatTimeout(seatTimeoutSeconds * 1000);
        world.setAnswerTime(20);
        IntStream.range(0, 3).forEach(world::start);
        world.runFor(2000);
        world.offerSteadily(i -> "shop", 3, 20_000, 1000, 0, 1, 2);
        world.runFor(20_000);
        long from = world.loop().millis();
        fault.action.accept(world);
        world.offer(perSecondAndReplica / 5, 100, 1000);
        world.runFor(60_000);
        assertThat(world.partner().breach()).isNull();
        return world.partner().slotsSince(from);
    }
}
