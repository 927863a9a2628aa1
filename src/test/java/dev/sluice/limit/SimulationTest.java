package dev.sluice.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.seat.Estate;
import dev.sluice.seat.Member;
import dev.sluice.seat.View;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** {@code -Dseed=N} replays one storm, and {@code -Dseeds=N} runs more. */
class SimulationTest {
    private static final long SEEDS = Long.getLong("seeds", 2400);

    @Test
    void noStormPutsAWindowOverItsLimitAndCallsFlowAfterwards() {
        Long only = Long.getLong("seed");
        LongAdder judged = new LongAdder();
        List<String> faults = (only == null ? LongStream.range(0, SEEDS) : LongStream.of(only))
                .parallel()
                .mapToObj(seed -> {
                    Storm storm = new Storm(seed, world -> new Caution());
                    String fault = storm.run();
                    judged.add(storm.breaksAnAssumption() ? 0 : 1);
                    return fault;
                })
                .filter(Objects::nonNull)
                .limit(5)
                .toList();

        assertThat(faults).isEmpty();
        assertThat(judged.sum()).isGreaterThanOrEqualTo(only == null ? SEEDS * 9 / 10 : 0);
    }

    @Test
    void aSeedReplays() {
        Storm first = new Storm(7, world -> new Caution());
        Storm second = new Storm(7, world -> new Caution());
        first.run();
        second.run();

        assertThat(second.story()).isEqualTo(first.story()).contains("starts");
    }

    @Test
    void failsIfRedisWithholdsOnlyTodaysShareOfAnAbsentSeat() {
        assertOverTheLimit(world -> new Caution() {
            @Override
            long withheld(View view, long count) {
                List<Member> seats = world.membersOf(view);
                long absent = seats.stream()
                        .filter(seat -> seat.state() == Member.State.ABSENT)
                        .count();
                return absent == 0 || view.recovering() ? super.withheld(view, count) : count * absent / seats.size();
            }
        });
    }

    @Test
    void failsIfCopiesTakeWithheldSharesForFree() {
        assertOverTheLimit(world -> new Caution() {
            @Override
            long withheldInCopy(View view, long count) {
                return 0;
            }
        });
    }

    @Test
    void failsIfARestartedReplicaForgetsItsPredecessorsShare() {
        assertOverTheLimit(world -> new Caution() {
            @Override
            long estates(View view, Subject subject) {
                List<Estate> lost = view.estates().stream().filter(Estate::lost).toList();
                return super.estates(new View("", 0, view.withheld(), lost, false, null), subject);
            }
        });
    }

    private static void assertOverTheLimit(Function<Simulation, Caution> lackingARule) {
        assertThat(LongStream.range(0, SEEDS)
                        .parallel()
                        .mapToObj(seed -> new Storm(seed, lackingARule).run())
                        .filter(fault -> fault != null && fault.contains(" slots of "))
                        .findAny())
                .isPresent();
    }
}
