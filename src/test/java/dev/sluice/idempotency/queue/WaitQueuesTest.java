package dev.sluice.idempotency.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.testing.FakeLoop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WaitQueuesTest {
    private static final int FOR_ALL = 1000;

    private final FakeLoop loop = new FakeLoop();
    private final WaitQueues<Integer> lines = new WaitQueues<>(loop, got -> got == FOR_ALL);
    private int asked;
    private int free;

    @Test
    void aCrowdAsksNoMoreOftenThanOneCallAndIsServedInOrder() {
        List<Future<Optional<Integer>>> crowd = IntStream.range(0, 100)
                .mapToObj(i -> lines.await("a", KeyFixtures.patience(5000), this::attempt))
                .toList();
        loop.advance(1000);
        assertThat(asked).isLessThan(15);

        free = 100;
        lines.wake("a");
        loop.advance(100);

        assertThat(crowd.stream().map(turn -> turn.result().orElseThrow()).toList())
                .isSortedAccordingTo(Comparator.reverseOrder());
        assertThat(lines.waiting()).isZero();
    }

    @Test
    void aReplayServesAWholeLineAtOnce() {
        var crowd = IntStream.range(0, 100)
                .mapToObj(i -> lines.await("a", KeyFixtures.patience(5000), this::attempt))
                .toList();

        free = FOR_ALL;
        lines.wake("a");
        loop.advance(1);

        assertThat(crowd).allSatisfy(turn -> assertThat(turn.result()).contains(FOR_ALL));
        assertThat(asked).isEqualTo(2);
    }

    @Test
    void eachCallWaitsOnlyAsLongAsItMay() {
        var patient = lines.await("a", KeyFixtures.patience(5000), this::attempt);
        var hasty = lines.await("a", KeyFixtures.patience(300), this::attempt);
        assertThat(lines.await("a", KeyFixtures.patience(0), this::attempt).result())
                .isEmpty();

        loop.advance(300);

        assertThat(hasty.result()).isEmpty();
        assertThat(patient.isComplete()).isFalse();
    }

    @Test
    void aFullQueueAndACallerThatLeftEndTheWait() {
        Promise<Void> gone = Promise.promise();
        WaitBudget patience = new WaitBudget(5000, 1, gone.future(), new AtomicLong());
        var first = lines.await("a", patience, this::attempt);
        assertThat(lines.await("b", patience, this::attempt).result()).isEmpty();

        loop.advance(70);
        gone.complete();
        loop.advance(0);

        assertThat(first.result()).isEmpty();
        assertThat(patience.waited()).hasValue(70);
    }

    @Test
    void whatAnAttemptTakesAfterTheWaitHasEndedIsNotDropped() {
        lines.await("a", KeyFixtures.patience(10), this::attempt);
        Promise<Optional<Integer>> slow = Promise.promise();
        var turn = lines.await("a", KeyFixtures.patience(100), slow::future);

        loop.advance(200);
        slow.complete(Optional.of(1));

        assertThat(turn.result()).contains(1);
    }

    private Future<Optional<Integer>> attempt() {
        asked++;
        return Future.succeededFuture(free > 0 ? Optional.of(free--) : Optional.empty());
    }
}
