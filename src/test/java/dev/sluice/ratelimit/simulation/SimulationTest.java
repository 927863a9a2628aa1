package dev.sluice.ratelimit.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cluster.roster.OrphanedGrants;
import dev.sluice.cluster.roster.RosterMember;
import dev.sluice.cluster.roster.RosterView;
import dev.sluice.ratelimit.unseen.UnseenUsage;
import dev.sluice.ratelimit.unseen.WindowState;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** {@code -Dseed=N} replays one storm, and {@code -Dseeds=N} runs more. */
class SimulationTest {
    private static final long SEEDS = Long.getLong("seeds", 1500);

    @Test
    void noStormPutsAWindowOverItsLimitAndCallsFlowAfterwards() {
        Long only = Long.getLong("seed");
        LongAdder judged = new LongAdder();
        List<String> faults = (only == null ? LongStream.range(0, SEEDS) : LongStream.of(only))
                .parallel()
                .mapToObj(seed -> {
                    Storm storm = new Storm(seed, world -> new UnseenUsage());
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
        Storm first = new Storm(7, world -> new UnseenUsage());
        Storm second = new Storm(7, world -> new UnseenUsage());
        first.run();
        second.run();

        assertThat(second.story()).isEqualTo(first.story()).contains("starts");
    }

    @Test
    void failsIfRedisWithholdsOnlyTodaysShareOfAnAbsentSeat() {
        assertOverTheLimit(world -> new UnseenUsage() {
            @Override
            public long withheld(RosterView view, long count) {
                List<RosterMember> seats = world.membersOf(view);
                long absent = seats.stream()
                        .filter(seat -> seat.state() == RosterMember.State.ABSENT)
                        .count();
                return absent == 0 || view.recovering() ? super.withheld(view, count) : count * absent / seats.size();
            }
        });
    }

    @Test
    void failsIfSnapshotsTakeWithheldSharesForFree() {
        assertOverTheLimit(world -> new UnseenUsage() {
            @Override
            public long withheldInSnapshot(RosterView view, long count) {
                return 0;
            }
        });
    }

    @Test
    void failsIfARestartedReplicaForgetsItsPredecessorsShare() {
        assertOverTheLimit(world -> new UnseenUsage() {
            @Override
            public long orphaned(RosterView view, WindowState state) {
                List<OrphanedGrants> lost = view.orphanedGrants().stream()
                        .filter(OrphanedGrants::lost)
                        .toList();
                return super.orphaned(new RosterView("", 0, view.withheld(), lost, false, null), state);
            }
        });
    }

    @Test
    void failsIfWhatRedisGrantedUnseenIsNotCounted() {
        assertOverTheLimit(world -> new UnseenUsage() {
            @Override
            public long sinceSnapshot(long snapshotAt, long unseenUntil, WindowState state) {
                return state.window().length() > 4000 ? 0 : super.sinceSnapshot(snapshotAt, unseenUntil, state);
            }
        });
    }

    private static void assertOverTheLimit(Function<Simulation, UnseenUsage> lackingARule) {
        assertThat(LongStream.range(0, SEEDS)
                        .parallel()
                        .mapToObj(seed -> new Storm(seed, lackingARule).run())
                        .filter(fault -> fault != null && fault.contains(" slots of "))
                        .findAny())
                .isPresent();
    }
}
