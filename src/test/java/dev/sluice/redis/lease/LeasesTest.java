package dev.sluice.redis.lease;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Loop;
import dev.sluice.redis.RedisKeys;
import dev.sluice.testing.Await;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

class LeasesTest {
    private static final long LONG = 60_000;

    @AutoClose
    private static final RedisServer redis = new RedisServer();

    @AutoClose
    private static final TestLinks links = new TestLinks(redis);

    abstract static class Contract {
        final String key = RedisKeys.of("pg", "lock:" + UUID.randomUUID());

        abstract Leases leases();

        @Test
        void oneOwnerHasItUntilItIsReleased() {
            Lease first = leases().on(key, LONG);
            assertThat(links.await(first::take)).isTrue();
            assertThat(takenByAnother()).isFalse();

            links.await(first::release);

            assertThat(first.held()).isFalse();
            assertThat(takenByAnother()).isTrue();
        }

        @Test
        void anOwnerNamesHostProcessAndARandomPart() {
            assertThat(leases().on(key, LONG).owner())
                    .matches("host:" + ProcessHandle.current().pid() + ":\\w+")
                    .isNotEqualTo(leases().on(key, LONG).owner());
        }

        @Test
        void itIsRenewedWhileTheWorkRuns() {
            Lease working = leases().on(key, 2000);
            links.await(working::take);
            Lease dead = leases().on(key + "-dead", 2500);
            links.await(() -> dead.take().andThen(taken -> dead.abandon()));

            Await.until("a longer lease has lapsed", () -> links.await(leases().on(dead.key(), LONG)::take));

            assertThat(takenByAnother()).isFalse();
            assertThat(working.held()).isTrue();
            links.await(working::release);
        }

        @Test
        void aHolderThatLapsedCannotTouchItsSuccessor() {
            Lease frozen = leases().on(key, 50);
            links.await(() -> frozen.take().andThen(taken -> frozen.abandon()));
            Await.until("a successor has it", this::takenByAnother);

            links.await(() -> frozen.releaseAfter(500));
            assertThat(links.await(frozen::restore)).isFalse();
            links.await(frozen::release);

            assertThat(takenByAnother()).isFalse();
        }

        @Test
        void aDelayedReleaseKeepsOthersOutMeanwhile() {
            Lease lease = leases().on(key, LONG);
            links.await(lease::take);

            links.await(() -> lease.releaseAfter(LONG));
            assertThat(takenByAnother()).isFalse();

            links.await(() -> lease.releaseAfter(100));
            Await.until("it has ended", this::takenByAnother);
        }

        boolean takenByAnother() {
            return links.await(leases().on(key, LONG)::take);
        }
    }

    @Nested
    class InMemory extends Contract {
        private final Leases leases = Leases.inMemory(links.coordinator(), "host");

        @Override
        Leases leases() {
            return leases;
        }
    }

    @Nested
    class InRedis extends Contract {
        @Override
        Leases leases() {
            return Leases.inRedis(links.coordinator(), "host", links.state());
        }

        @Test
        void aLeaseIsAnExpiringKeyThatCanBePutBack() {
            Lease lease = leases().on(key, LONG);
            links.await(lease::take);
            redis.cli("del", key);

            assertThat(links.await(lease::restore)).isTrue();

            assertThat(redis.cli("get", key)).isEqualTo(lease.owner());
            assertThat(Long.parseLong(redis.cli("pttl", key))).isBetween(1L, LONG);
        }
    }

    @Test
    void aHolderThatWasPausedPastItsLeaseNeverHoldsItAgain() {
        FakeLoop time = new FakeLoop();
        AtomicLong frozenFor = new AtomicLong();
        Loop loop = new Loop() {
            @Override
            public void execute(Runnable task) {
                time.execute(task);
            }

            @Override
            public Runnable schedule(long delayMillis, Runnable task) {
                return time.schedule(delayMillis, task);
            }

            @Override
            public long millis() {
                return time.millis() + frozenFor.get();
            }

            @Override
            public long epochMillis() {
                return time.epochMillis();
            }
        };
        Lease lease = Leases.inMemory(loop, "host").on("key", 5000);
        lease.take();
        lease.keep(true);
        time.advance(60_000);
        assertThat(lease.held()).isTrue();

        frozenFor.set(5000);
        assertThat(lease.held()).isFalse();
        time.advance(60_000);
        assertThat(lease.held()).isFalse();
    }
}
