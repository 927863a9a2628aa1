package dev.sluice.idempotency.simulation;

import static dev.sluice.idempotency.simulation.PaymentFaults.Fault.CRASH;
import static dev.sluice.idempotency.simulation.PaymentFaults.Fault.CUT_REQUESTS;
import static dev.sluice.idempotency.simulation.PaymentFaults.Fault.FLUSH;
import static dev.sluice.idempotency.simulation.PaymentFaults.Fault.FREEZE;
import static dev.sluice.idempotency.simulation.PaymentFaults.Fault.JOIN;
import static dev.sluice.idempotency.simulation.PaymentFaults.Fault.REDIS_RESTART;
import static dev.sluice.idempotency.simulation.PaymentFaults.Fault.ROLLOUT;
import static dev.sluice.idempotency.simulation.PaymentFaults.Fault.STALE_FAILOVER;
import static dev.sluice.idempotency.simulation.PaymentRoute.ASKED;
import static dev.sluice.idempotency.simulation.PaymentRoute.CANCELLED;
import static dev.sluice.idempotency.simulation.PaymentRoute.PLAIN;
import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** {@code -Dseed=N} replays one storm and prints its story; {@code -Dseeds=N} and {@code -DfirstSeed=N} choose others. */
class PaymentSimulationTest {
    private static final long FIRST_SEED = Long.getLong("firstSeed", 0);
    private static final long SEEDS = Long.getLong("seeds", 60);
    private static final String WRITTEN_TWICE = "was written twice";

    /** Outside Quarkus its first use sets it up, and fails if two threads make that use at once. */
    @BeforeAll
    static void setUpContextPropagation() {
        Uni.createFrom().item(Object::new).await().indefinitely();
    }

    @Test
    void noStormBreaksAnInvariant() {
        Long only = Long.getLong("seed");
        LongAdder keys = new LongAdder();
        LongAdder exempt = new LongAdder();
        List<String> violations = (only == null
                        ? LongStream.range(FIRST_SEED, FIRST_SEED + SEEDS)
                        : LongStream.of(only))
                .parallel()
                .boxed()
                .flatMap(seed -> {
                    PaymentWorld world = storm(seed);
                    keys.add(world.orders().size());
                    exempt.add(
                            world.orders().stream().filter(Order::isForgotten).count());
                    System.out.print(only == null ? "" : world.story());
                    return world.violations().stream().limit(1).map(violation -> "seed " + seed + ": " + violation);
                })
                .toList();
        System.out.printf("%d keys, of which %d fell under a stated exception%n", keys.sum(), exempt.sum());
        assertThat(violations).isEmpty();
        assertThat(exempt.sum()).isLessThanOrEqualTo(only == null ? keys.sum() / 8 : keys.sum());
    }

    @Test
    void aSeedReplays() {
        assertThat(storm(7).story()).isEqualTo(storm(7).story()).contains("is written");
    }

    /** Each rule, the faults that it guards against, and the seed at which the search for a failure starts. A change of the code may make that search longer, but does not fail it. */
    static Stream<Arguments> safeguards() {
        return Stream.of(
                Arguments.of(Safeguard.MARK_BEFORE_WRITE, StormMix.of(PLAIN, CRASH), 1, WRITTEN_TWICE),
                Arguments.of(Safeguard.INDEX_OF_USED_KEYS, StormMix.of(PLAIN, ROLLOUT, FLUSH), 1, WRITTEN_TWICE),
                Arguments.of(Safeguard.WAIT_FOR_WRITE_BACK, StormMix.of(PLAIN, FREEZE, FLUSH), 168, WRITTEN_TWICE),
                Arguments.of(
                        Safeguard.QUEUED_ONLY_WITHIN_EPOCH,
                        StormMix.of(PLAIN, CRASH, STALE_FAILOVER),
                        62,
                        WRITTEN_TWICE),
                Arguments.of(
                        Safeguard.DRAIN_WAITS_FOR_REDIS, StormMix.of(PLAIN, ROLLOUT, REDIS_RESTART), 54, WRITTEN_TWICE),
                Arguments.of(Safeguard.NOT_EXECUTED_AFTER, StormMix.of(ASKED, JOIN), 0, WRITTEN_TWICE),
                Arguments.of(Safeguard.FREEING_OF_QUEUED_CLAIMS, StormMix.of(PLAIN, CRASH), 0, "was never written"),
                Arguments.of(
                        Safeguard.SUCCESS_RECORDED_BEFORE_CANCEL,
                        StormMix.of(CANCELLED, CUT_REQUESTS),
                        8,
                        "told of its success"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("safeguards")
    void failsWithout(Safeguard removed, StormMix mix, long firstSeed, String violation) {
        OptionalLong failing = LongStream.range(firstSeed, firstSeed + 2000)
                .filter(seed -> new PaymentStorm(seed, mix, removed)
                        .run().violations().stream().anyMatch(found -> found.contains(violation)))
                .findFirst();
        assertThat(failing).isPresent();
        System.out.printf("Without %s, seed %d fails%n", removed, failing.getAsLong());
        assertThat(new PaymentStorm(failing.getAsLong(), mix, Safeguard.NONE)
                        .run()
                        .violations())
                .as("the same seed with the rule")
                .isEmpty();
    }

    private static PaymentWorld storm(long seed) {
        return new PaymentStorm(seed, StormMix.EVERYTHING, Safeguard.NONE).run();
    }
}
