package dev.sluice.idempotency.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.sluice.core.Answer;
import dev.sluice.core.Clock;
import dev.sluice.idempotency.record.ClaimId;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.RecordFacts;
import dev.sluice.idempotency.record.StoredAnswers;
import dev.sluice.idempotency.record.UnknownCause;
import dev.sluice.idempotency.record.UsedKey;
import dev.sluice.redis.RedisFull;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.testing.FixedFleet;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RedisRecordStoreTest extends RecordStoreContract {
    @AutoClose
    private static final RedisServer redis = new RedisServer();

    @AutoClose
    private static final TestLinks links = new TestLinks(redis);

    private final String prefix = "sluice:v1:{" + upstream + "}:";
    private final RecordStore store =
            new RedisRecordStore(upstream, links.coordinator(), links.state(), new FixedFleet(1, links.state()));
    private final KeyIndex index = new RedisKeyIndex(upstream, links.state());

    @Override
    protected RecordStore store() {
        return store;
    }

    @Override
    protected <T> T await(Supplier<Future<T>> work) {
        return links.await(work);
    }

    @Test
    void readsTheFormatOfVersionOne() {
        redis.cli(
                "hset",
                prefix + "once:a",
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
        Answer answer = StoredAnswers.replay(find("a").answer());
        assertThat(answer.status() + " " + answer.reason() + " "
                        + answer.headers().get("Location") + " " + answer.body().whole())
                .isEqualTo("201 Created /p/1 paid");
    }

    @Test
    void whatVersionOneHasOverwrittenIsNotBelieved() {
        swap(
                null,
                record("a", KeyPhase.CLAIMED, 1).as(KeyPhase.CLAIMED, RecordFacts.NONE.with(Fact.QUEUED_IN, "epoch")));
        redis.cli("hset", prefix + "once:a", "owner", "its own claim");
        assertThat(find("a"))
                .extracting(IdempotencyRecord::phase, IdempotencyRecord::facts)
                .containsExactly(KeyPhase.SENDING, RecordFacts.NONE);

        merge(record("b", KeyPhase.UNKNOWN, 1).rescheduled(1, RecordFacts.NONE));
        redis.cli("hset", prefix + "once:b", "state", "executed");
        assertThat(find("b").phase()).isEqualTo(KeyPhase.EXECUTED);
        assertThat(await(() -> store.poll()).lists()).isEmpty();
    }

    @Test
    void aClaimLapsesWithItsLeaseUntilItsOwnerIsBack() {
        IdempotencyRecord claimed = claim("a", 1);
        redis.cli("del", prefix + "once-lease:a");
        assertThat(await(() -> store.find(List.of("a"), false)).get(0).hasLapsed())
                .isTrue();
        assertThat(await(() -> store.poll()).silent()).containsExactly("a");
        assertThat(await(() -> store.renew(List.of(claimed)))).containsExactly(false);
        assertThat(await(() -> store.find(List.of("a"), false)).get(0).hasLapsed())
                .isFalse();
    }

    @Test
    void aWithdrawnCallStaysWithdrawnWhenAnOlderCopyIsWrittenBack() {
        IdempotencyRecord waiting = defer("a", "r", 5_000_000);
        swap(waiting, waiting.undelivered(waiting.facts(), Buffer.buffer("withdrawn"), later));
        redis.cli("del", prefix + "once:a");

        merge(waiting);

        assertThat(find("a").phase()).isEqualTo(KeyPhase.FREE);
        assertThat(due("waiting:r", Long.MAX_VALUE)).isEmpty();
    }

    @Test
    void everyKeyExpires() {
        claim("a", 1);
        merge(record("b", KeyPhase.UNKNOWN, 1).rescheduled(1, RecordFacts.NONE));
        List<String> names = redis.cli("keys", prefix + "*")
                .lines()
                .map(name -> name.substring(prefix.length()))
                .toList();
        assertThat(names)
                .containsExactlyInAnyOrder(
                        "once:a",
                        "once:b",
                        "once-lease:a",
                        "once-running",
                        "once-unknown",
                        "once-due",
                        "once-places",
                        "once-index",
                        "once-feed");
        assertThat(names)
                .filteredOn(name -> !name.contains("lease"))
                .allSatisfy(name -> assertThat(Long.parseLong(redis.cli("pttl", prefix + name)))
                        .isCloseTo(KeyFixtures.DAY, within(120_000L)));
    }

    @Test
    void aFullRedisTakesNoClaimButReplaysAndStoresTheRestOfOne() {
        IdempotencyRecord claimed = claim("a", 1);
        redis.cli("config", "set", "maxmemory", "1");
        try {
            assertThatThrownBy(() -> claim("b", 1)).isInstanceOf(RedisFull.class);
            IdempotencyRecord sending = claimed.as(KeyPhase.SENDING, RecordFacts.NONE);
            assertThat(swap(claimed, sending).done()).isTrue();
            merge(sending.executed(Buffer.buffer("paid"), later));
            assertThat(swap(null, record("a", KeyPhase.CLAIMED, 2))
                            .standing()
                            .record()
                            .answer())
                    .hasToString("paid");
        } finally {
            redis.cli("config", "set", "maxmemory", "0");
        }
    }

    @ParameterizedTest
    @CsvSource({"SENDING, LOST", "UNKNOWN, LOST", "ANSWERED, EXECUTED", "CANCELLED, LOST"})
    void aRecordThatVanishesStartsOneRecoveryAndItsKeyStaysUsed(KeyPhase was, KeyPhase is) {
        redis.cli("hset", prefix + "seats", "epoch", "e1");
        merge(record("a", was, 1), record("b", was, 1));
        redis.cli("del", prefix + "once:a", prefix + "once:b");
        assertThatThrownBy(() -> swap(null, record("a", KeyPhase.CLAIMED, 2))).isInstanceOf(RedisNotReady.class);
        assertThat(redis.cli("hmget", prefix + "seats", "epoch", "lost-in").lines())
                .containsExactly("e1", "e1");

        for (String id : List.of("a", "b")) {
            assertThat(swap(null, record(id, KeyPhase.CLAIMED, 2))
                            .standing()
                            .record()
                            .phase())
                    .isEqualTo(is);
        }
        assertThat(changes().lostRecords()).isEqualTo(2);
        merge(record("a", was, 1));
        assertThat(changes().lostRecords()).isOne();
    }

    @Test
    void soDoesAnIndexThatVanishes() {
        redis.cli("hset", prefix + "seats", "epoch", "e1");
        claim("a", 1);
        redis.cli("del", prefix + "once-index");
        assertThatThrownBy(() -> claim("b", 1)).isInstanceOf(RedisNotReady.class);
        assertThat(redis.cli("hmget", prefix + "seats", "epoch", "lost-in").lines())
                .containsExactly("e1", "e1");
    }

    @Test
    void aRestoredIdOverridesAStaleRecordButNotAFreedKey() {
        merge(
                record("stale", KeyPhase.FREE, 1),
                record("freed", KeyPhase.SENDING, 2),
                record("freed", KeyPhase.FREE, 2));
        List<UsedKey> remembered = Stream.of("stale", "freed")
                .map(id -> UsedKey.of(record(id, KeyPhase.SENDING, 2), Clock.SYSTEM.epochMillis(), 0)
                        .orElseThrow())
                .toList();
        await(() -> index.restore(remembered));
        redis.cli("del", prefix + "once:freed");
        assertThat(find("stale").phase()).isEqualTo(KeyPhase.LOST);
        claim("freed", 3);
    }

    @ParameterizedTest
    @CsvSource({"SENDING, SENDING, LOST", "ANSWERED, ANSWERED, EXECUTED", "UNKNOWN, CANCELLED, LOST"})
    void aWriteBackIndexesAKeyWhoseRecordHasOutlivedTheIndex(KeyPhase copy, KeyPhase stored, KeyPhase left) {
        writeBackOverRecordWithoutIndex(copy, stored);
        assertThat(find("a").phase()).isEqualTo(left);
    }

    @ParameterizedTest
    @CsvSource({"ANSWERED, CANCELLED", "UNKNOWN, FREE"})
    void aWriteBackDoesNotIndexWhatTheStoredRecordHasUndone(KeyPhase copy, KeyPhase stored) {
        writeBackOverRecordWithoutIndex(copy, stored);
        assertThat(await(() -> store.find(List.of("a"), false))).isEmpty();
    }

    @Test
    void aClaimThatIsNotStoredDoesNotMakeTheStoredOneLookLost() {
        merge(record("a", KeyPhase.UNKNOWN, 1));
        merge(record("a", KeyPhase.CLAIMED, 2).unrecorded().as(KeyPhase.SENDING, RecordFacts.NONE));
        assertThat(find("a").phase()).isEqualTo(KeyPhase.UNKNOWN);
    }

    private void writeBackOverRecordWithoutIndex(KeyPhase copy, KeyPhase stored) {
        merge(record("a", stored, 1));
        redis.cli("del", prefix + "once-index");
        merge(record("a", copy, 1));
        redis.cli("del", prefix + "once:a");
    }

    @Test
    void aResendWhoseClaimWasNotConfirmedIsNotTakenForALostRecord() {
        merge(record("a", KeyPhase.UNKNOWN, 2));
        var resend = IdempotencyRecord.claimed(
                upstream, "a", new ClaimId("third", 3, 1, 9), "", KeyFixtures.CALL, RecordFacts.NONE, later);
        swap(find("a"), resend);

        merge(resend.unrecorded()
                .as(KeyPhase.SENDING, RecordFacts.NONE)
                .unknown(UnknownCause.REPLICA_LOST, Buffer.buffer(), 4)
                .rescheduled(5, RecordFacts.NONE));

        assertThat(find("a").phase()).isEqualTo(KeyPhase.UNKNOWN);
        assertThat(due(DuePlace.ASK, 5)).hasSize(1);
    }

    private KeyIndex.Changes changes() {
        return await(() -> index.changesSince(KeyIndex.Position.NONE, 10, false));
    }

    @Test
    void writesOfOneTurnShareAScriptAndKeepTheirOrder() {
        IdempotencyRecord first = record("k0", KeyPhase.CLAIMED, 1);
        claim("script-is-loaded", 1);
        redis.cli("config", "resetstat");
        List<RecordStore.Swap> swaps = await(() -> {
            List<Future<RecordStore.Swap>> all = new ArrayList<>();
            for (int i = 0; i < 50; i++) {
                all.add(store.compareAndSet(null, record("k" + i, KeyPhase.CLAIMED, 1)));
            }
            all.add(store.compareAndSet(null, record("k0", KeyPhase.CLAIMED, 2)));
            all.add(store.compareAndSet(first, first.as(KeyPhase.SENDING, RecordFacts.NONE)));
            return Future.all(all).map(done -> done.list());
        });
        assertThat(redis.cli("info", "commandstats")).contains("cmdstat_evalsha:calls=3,");
        assertThat(swaps.subList(0, 50)).containsOnly(RecordStore.Swap.DONE);
        assertThat(swaps.get(50).standing().record().claim()).isEqualTo(first.claim());
        assertThat(find("k0").phase()).isEqualTo(KeyPhase.SENDING);
        assertThat(redis.cli("zcard", prefix + "once-running")).isEqualTo("51");
    }

    @Test
    void aFullRedisRefusesOnlyTheNewKeysOfOneTurn() {
        IdempotencyRecord running = claim("running", 1);
        merge(record("paid", KeyPhase.ANSWERED, 1));
        redis.cli("config", "set", "maxmemory", "1");
        try {
            List<Future<RecordStore.Swap>> swaps = await(() -> {
                List<Future<RecordStore.Swap>> all = List.of(
                        store.compareAndSet(running, running.as(KeyPhase.SENDING, RecordFacts.NONE)),
                        store.compareAndSet(null, record("new", KeyPhase.CLAIMED, 1)),
                        store.compareAndSet(null, record("paid", KeyPhase.CLAIMED, 2)));
                return Future.join(all).transform(ended -> Future.succeededFuture(all));
            });
            assertThat(swaps.get(0).result().done()).isTrue();
            assertThat(swaps.get(1).cause()).isInstanceOf(RedisFull.class);
            assertThat(swaps.get(2).result().standing().record().phase()).isEqualTo(KeyPhase.ANSWERED);
        } finally {
            redis.cli("config", "set", "maxmemory", "0");
        }
    }

    @Test
    void aRecoveryLeavesEveryClaimOfItsScriptUnwritten() {
        merge(record("lost", KeyPhase.ANSWERED, 1));
        redis.cli("del", prefix + "once:lost");
        assertThatThrownBy(() -> await(() -> Future.join(
                        store.compareAndSet(null, record("new", KeyPhase.CLAIMED, 1)),
                        store.compareAndSet(null, record("lost", KeyPhase.CLAIMED, 2)))))
                .isInstanceOf(RedisNotReady.class);
        assertThat(redis.cli("exists", prefix + "once:new", prefix + "once-lease:new"))
                .isEqualTo("0");
    }
}
