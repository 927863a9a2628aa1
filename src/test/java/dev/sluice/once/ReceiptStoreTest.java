package dev.sluice.once;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.sluice.call.Answer;
import dev.sluice.call.Clock;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.once.Receipt.State;
import dev.sluice.redis.Lease;
import dev.sluice.redis.Leases;
import dev.sluice.testing.Await;
import dev.sluice.testing.FixedFleet;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReceiptStoreTest {
    @AutoClose
    private static final RedisServer redis = new RedisServer();

    @AutoClose
    private static final TestLinks links = new TestLinks(redis);

    abstract static class Contract {
        final String upstream = "pg-" + UUID.randomUUID();
        final Key key = Fixtures.key(upstream, "a", 0);
        final Key deduped = Fixtures.key(upstream, "a", Fixtures.DAY);
        final long later = Clock.SYSTEM.millis() + Fixtures.DAY;
        Lease lease;

        abstract ReceiptStore store();

        @Test
        void theFirstClaimWinsAndTheSecondSeesIt() {
            Receipt first = claim(key);
            assertThat(first.owner()).isEqualTo(lease.owner());
            assertThat(first.resent()).isFalse();

            Receipt second = claim(key);

            assertThat(second.owner()).isEqualTo(first.owner());
            assertThat(second.state()).isEqualTo(State.RUNNING);
            assertThat(unknown()).isEmpty();
        }

        @Test
        void anAnswerComesBackByteForByteUntilItExpires() {
            byte[] bytes = new byte[70_000];
            new Random(1).nextBytes(bytes);
            put(claim(key).as(State.ANSWERED, Buffer.buffer(bytes), later));
            assertThat(claim(key).answer().getBytes()).isEqualTo(bytes);

            Key brief = Fixtures.key(upstream, "b", 0);
            put(claim(brief).as(State.ANSWERED, Buffer.buffer("x"), Clock.SYSTEM.millis() + 50));
            Await.until("the key is free", () -> claim(brief).owner().equals(lease.owner()));
        }

        @Test
        void aWithdrawnClaimLeavesTheKeyForAnyRequest() {
            Receipt first = claim(key);
            put(first.withdrawn());

            Receipt second = claim(new Key(upstream, "a", "a", "other", "other", "{}", 0, 1000));

            assertThat(second.owner()).isEqualTo(lease.owner());
            assertThat(second.fingerprint()).isEqualTo("other");
            assertThat(second.stamp()).isGreaterThan(first.stamp());
            assertThat(second.resent()).isFalse();
        }

        @Test
        void aLapsedClaimIsUnknownUntilItsOwnerAnswers() {
            Receipt first = claim(key);
            links.await(lease::release);

            assertThat(claim(key).state()).isEqualTo(State.UNKNOWN);
            assertThat(find("a").state()).isEqualTo(State.UNKNOWN);
            assertThat(unknown()).extracting(Receipt::call).containsExactly(key.call());

            put(first.as(State.ANSWERED, Buffer.buffer("late"), later));
            assertThat(unknown()).isEmpty();
            assertThat(find("a").call()).isEmpty();
        }

        @ParameterizedTest
        @EnumSource(names = {"UNKNOWN", "FREE", "EXECUTED", "ANSWERED"})
        void aFrozenOwnerCannotEndItsSuccessorsClaim(State late) {
            Receipt frozen = claim(key);
            links.await(lease::release);
            put(find("a").as(State.FREE, later));
            Receipt successor = claim(key);

            put(frozen.as(late, later));

            assertThat(find("a").owner()).isEqualTo(successor.owner()).isNotEqualTo(frozen.owner());
            assertThat(find("a").state()).isEqualTo(State.RUNNING);
        }

        @Test
        void anUnknownCallIsClaimedAgainWhileThePartnerKnowsItsKey() {
            Receipt first = claim(deduped);
            put(first.as(State.UNKNOWN, later));
            assertThat(claim(new Key(upstream, "a", "a", "other", "other", "{}", Fixtures.DAY, 1000))
                            .state())
                    .isEqualTo(State.UNKNOWN);
            assertThat(claim(key).state())
                    .as("after partner-dedupes was taken out")
                    .isEqualTo(State.UNKNOWN);

            Receipt again = claim(deduped);

            assertThat(again.owner()).isEqualTo(lease.owner());
            assertThat(again.resent()).isTrue();
            assertThat(again.resendUntil()).isEqualTo(first.resendUntil());
            assertThat(unknown()).isEmpty();
            put(again.withdrawn());
            assertThat(unknown()).extracting(Receipt::firstSent).containsExactly(first.stamp());
        }

        @Test
        void aWindowThatWasAddedLaterDoesNotCoverAnEarlierCall() {
            put(claim(key).as(State.UNKNOWN, later));

            assertThat(claim(deduped).state()).isEqualTo(State.UNKNOWN);
        }

        @Test
        void unknownOutcomesComeInPagesOldestFirstAndPerUpstream() {
            for (int i = 0; i < 450; i++) {
                put(Fixtures.receipt(upstream, "id" + i, State.UNKNOWN, 1, 0, later + 60_000L * i));
            }
            put(Fixtures.receipt("other", upstream, State.UNKNOWN, 1, 0, later));

            assertThat(unknown()).hasSize(450);
            assertThat(links.await(() -> store().unknown(upstream, 448, 5)))
                    .extracting(Receipt::id)
                    .containsExactly("id448", "id449");
            assertThat(links.await(() -> store().find("other", "id1"))).isEmpty();
        }

        @Test
        void everyPairOfRecordsMergesByOneRule() {
            int id = 0;
            for (State oldState : State.values()) {
                for (State newState : State.values()) {
                    for (int stamps = 0; stamps < 9; stamps++) {
                        Receipt old = Fixtures.receipt(upstream, "id" + id++, oldState, stamps / 3, 1, later);
                        Receipt next = Fixtures.receipt(upstream, old.id(), newState, stamps % 3, 2, later);
                        put(old, next, old, next);

                        Receipt expected = next.supersedes(old) ? next : old;
                        assertThat(next.supersedes(old) && old.supersedes(next)).isFalse();
                        assertThat(find(old.id()))
                                .as("%s, then %s", old, next)
                                .extracting(Receipt::owner, Receipt::state, Receipt::answer)
                                .containsExactly(
                                        expected.owner(),
                                        expected.state() == State.RUNNING ? State.UNKNOWN : expected.state(),
                                        expected.answer());
                    }
                }
            }
        }

        @Test
        void aKeysHistoryCanBeWrittenBackInAnyOrder() {
            List<Receipt> history = new ArrayList<>();
            for (int seed = 0; seed < 50; seed++) {
                String id = "id" + seed;
                history.clear();
                Stream.of(State.RUNNING, State.UNKNOWN, State.FREE)
                        .forEach(state -> history.add(Fixtures.receipt(upstream, id, state, 1, 0, later)));
                Stream.of(State.RUNNING, State.EXECUTED, State.ANSWERED)
                        .forEach(state -> history.add(Fixtures.receipt(upstream, id, state, 2, 7, later)));
                Collections.shuffle(history, new Random(seed));

                put(history.toArray(Receipt[]::new));

                assertThat(find(id).answer().length()).as("seed " + seed).isEqualTo(7);
            }
            assertThat(unknown()).isEmpty();
        }

        Receipt claim(Key wanted) {
            lease = store().lease(wanted);
            return links.await(() -> store().claim(wanted, lease));
        }

        void put(Receipt... receipts) {
            links.await(() -> store().put(List.of(receipts)));
        }

        Receipt find(String id) {
            return links.await(() -> store().find(upstream, id)).orElseThrow();
        }

        List<Receipt> unknown() {
            long count = links.await(() -> store().countUnknown(upstream));
            List<Receipt> listed = links.await(() -> store().unknown(upstream, 0, 1000));
            assertThat(listed).hasSize((int) count);
            return listed;
        }
    }

    @Nested
    class InMemory extends Contract {
        private final ReceiptStore store = new MemoryReceiptStore(
                Clock.SYSTEM, Leases.inMemory(links.coordinator(), "host"), new Shelf(Clock.SYSTEM, 1 << 20));

        @Override
        ReceiptStore store() {
            return store;
        }

        @Test
        void aFullNodeRefusesNewKeysAndForgetsNone() {
            assertThatThrownBy(() -> {
                        for (int i = 0; i < 10_000; i++) {
                            put(claim(Fixtures.key(upstream, "id" + i, 0))
                                    .as(State.ANSWERED, Buffer.buffer(new byte[1000]), later));
                        }
                    })
                    .isInstanceOfSatisfying(
                            Refusal.class,
                            refusal -> assertThat(refusal.problem()).isEqualTo(Problem.OVERLOADED));

            assertThat(claim(Fixtures.key(upstream, "id0", 0)).state()).isEqualTo(State.EXECUTED);
        }
    }

    @Nested
    class InRedis extends Contract {
        private final ReceiptStore store =
                new RedisReceiptStore(links.coordinator(), links.state(), new FixedFleet(1, links.state()));

        @Override
        ReceiptStore store() {
            return store;
        }

        @Test
        void readsTheFormatOfVersionOne() {
            redis.cli(
                    "hset",
                    "sluice:v1:{" + upstream + "}:once:a",
                    "state",
                    "answered",
                    "owner",
                    "h:1:x",
                    "stamp",
                    "1800000000000",
                    "fingerprint",
                    "request.credential",
                    "first-sent",
                    "1800000000000",
                    "resend-until",
                    "1800000000000",
                    "answer",
                    "201 Created\nLocation:/p/1\n\npaid");

            Answer answer = Answers.replay(claim(key).answer());

            assertThat(answer.status() + " " + answer.reason() + " "
                            + answer.headers().get("Location") + " "
                            + answer.body().whole())
                    .isEqualTo("201 Created /p/1 paid");
        }

        @Test
        void everyKeyExpiresAndUnknownOnesLastThirtyDays() {
            claim(key);
            Receipt other = claim(Fixtures.key(upstream, "b", 0));
            put(other.as(State.UNKNOWN, other.expiresAt()));
            String prefix = "sluice:v1:{" + upstream + "}:";

            assertThat(redis.cli("keys", prefix + "*").lines().map(name -> name.substring(prefix.length())))
                    .containsExactlyInAnyOrder("once:a", "once:b", "once-lease:a", "once-running", "once-unknown");
            for (String name : List.of("once:a", "once:b", "once-running", "once-unknown")) {
                assertThat(Long.parseLong(redis.cli("pttl", prefix + name)))
                        .as(name)
                        .isCloseTo(30 * Fixtures.DAY, within(60_000L));
            }
        }

        @Test
        void aFullRedisTakesNoClaimButStoresTheEndOfOne() {
            Receipt sent = claim(key);
            redis.cli("config", "set", "maxmemory", "1");
            try {
                assertThatThrownBy(() -> claim(Fixtures.key(upstream, "b", 0))).hasMessageContaining("OOM");
                put(sent.as(State.ANSWERED, Buffer.buffer("paid"), later));
                assertThat(claim(key).answer()).hasToString("paid");
            } finally {
                redis.cli("config", "set", "maxmemory", "0");
            }
        }
    }
}
