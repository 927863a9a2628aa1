package dev.sluice.idempotency.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Clock;
import dev.sluice.core.Priority;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.RecordFacts;
import dev.sluice.testing.Await;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What every record store does. */
public abstract class RecordStoreContract {
    protected final String upstream = "pg-" + UUID.randomUUID();
    protected final long later = Clock.SYSTEM.millis() + KeyFixtures.DAY;

    protected abstract RecordStore store();

    /** Runs {@code work} where the store is used, and waits for it. */
    protected abstract <T> T await(Supplier<Future<T>> work);

    @Test
    void theFirstClaimWinsAndTheSecondSeesIt() {
        IdempotencyRecord first = claim("a", 1);
        RecordStore.Swap second = swap(null, record("a", KeyPhase.CLAIMED, 2));
        assertThat(second.done()).isFalse();
        assertThat(second.standing().record())
                .usingRecursiveComparison()
                .ignoringFields("expiresAt", "answer")
                .isEqualTo(first);
        assertThat(second.standing().hasLapsed()).isFalse();
        assertThat(unknown()).isEmpty();
    }

    @Test
    void aChangeNeedsTheVersionThatStands() {
        IdempotencyRecord claimed = claim("a", 1);
        IdempotencyRecord sending = claimed.as(KeyPhase.SENDING, RecordFacts.NONE.with(Fact.PER, "상점 \"1\""));
        assertThat(swap(claimed, sending).done()).isTrue();
        assertThat(swap(claimed, claimed.withdrawn(0)).done()).isFalse();
        assertThat(swap(record("b", KeyPhase.CLAIMED, 1), record("b", KeyPhase.SENDING, 1)))
                .isEqualTo(new RecordStore.Swap(false, null));
        assertThat(find("a").facts().text(Fact.PER)).isEqualTo("상점 \"1\"");
        assertThat(await(() -> store().renew(List.of(sending)))).containsExactly(true);
    }

    @Test
    void anAnswerComesBackByteForByteUntilItExpires() {
        byte[] bytes = new byte[70_000];
        new Random(1).nextBytes(bytes);
        merge(record("a", KeyPhase.SENDING, 1).executed(Buffer.buffer(bytes), later));
        assertThat(find("a").answer().getBytes()).isEqualTo(bytes);
        assertThat(find("a").call()).isEmpty();

        merge(record("b", KeyPhase.SENDING, 1).executed(Buffer.buffer("x"), Clock.SYSTEM.millis() + 50));
        Await.until(
                "the key is free",
                () -> swap(null, record("b", KeyPhase.CLAIMED, 2)).done());
    }

    @ParameterizedTest
    @EnumSource(names = {"UNKNOWN", "FREE", "EXECUTED", "ANSWERED"})
    void aFrozenOwnerCannotEndItsSuccessorsClaim(KeyPhase late) {
        IdempotencyRecord freed = record("a", KeyPhase.FREE, 1);
        merge(freed);
        assertThat(swap(freed, record("a", KeyPhase.CLAIMED, 2)).done()).isTrue();
        merge(record("a", late, 1));
        assertThat(find("a").version())
                .isEqualTo(record("a", KeyPhase.CLAIMED, 2).version());
    }

    @Test
    void theCallsOwnAnswerOutranksAnOperatorButNotACancel() {
        IdempotencyRecord freed = record("a", KeyPhase.UNKNOWN, 1).settled(KeyPhase.FREE, later);
        IdempotencyRecord cancelling = record("b", KeyPhase.UNKNOWN, 1).as(KeyPhase.CANCELLING, RecordFacts.NONE);
        merge(freed, cancelling);
        merge(record("a", KeyPhase.ANSWERED, 1), record("b", KeyPhase.ANSWERED, 1));
        assertThat(List.of(find("a").phase(), find("b").phase()))
                .containsExactly(KeyPhase.ANSWERED, KeyPhase.CANCELLING);
    }

    @Test
    void unknownOutcomesComeInPagesOldestFirst() {
        for (int i = 0; i < 450; i++) {
            merge(record("id" + i, KeyPhase.UNKNOWN, 1).expiringAt(later + 60_000L * i));
        }
        assertThat(unknown()).hasSize(450);
        assertThat(await(() -> store().unknownIds(448, 5))).containsExactly("id448", "id449");
    }

    @Test
    void recordsFallDueInOrderUntilTheyAreSettled() {
        long now = await(() -> Future.succeededFuture(store().now()));
        IdempotencyRecord first = record("first", KeyPhase.UNKNOWN, 1).rescheduled(now - 20_000, RecordFacts.NONE);
        merge(
                record("second", KeyPhase.UNKNOWN, 1).rescheduled(now - 10_000, RecordFacts.NONE),
                first,
                record("later", KeyPhase.UNKNOWN, 1).rescheduled(now + KeyFixtures.DAY / 2, RecordFacts.NONE),
                record("never", KeyPhase.UNKNOWN, 1));
        assertThat(await(() -> store().poll()))
                .isEqualTo(new RecordStore.Backlog(
                        4, List.of(), Map.of(DuePlace.ASK, new RecordStore.DueSummary(3, now - 20_000))));
        assertThat(due(DuePlace.ASK, now)).containsExactly("first", "second");
        swap(first, first.settled(KeyPhase.EXECUTED, later));
        assertThat(due(DuePlace.ASK, now)).containsExactly("second");
    }

    @Test
    void deferredCallsKeepTheirOrderWithinAMillisecondAndEachRouteItsOwnCount() {
        defer("c", "POST /pay", 5_000_001);
        defer("b", "POST /pay", 5_000_002);
        defer("a", "POST /pay", 5_000_003);
        defer("d", "POST /pay/{이름}", 4_000_000);

        assertThat(await(() -> store().poll()))
                .isEqualTo(new RecordStore.Backlog(
                        0,
                        List.of(),
                        Map.of(
                                "waiting:POST /pay",
                                new RecordStore.DueSummary(3, 5000),
                                "waiting:POST /pay/{이름}",
                                new RecordStore.DueSummary(1, 4000))));
        assertThat(due("waiting:POST /pay", 5000)).containsExactly("c", "b", "a");
        assertThat(due("waiting:POST /pay", 4999)).isEmpty();
        assertThat(await(() -> store().due("waiting:POST /pay", Long.MAX_VALUE, 1, 1)))
                .containsExactly("b");
        assertThat(await(() -> store().find(List.of("a"), true)).get(0).hasLapsed())
                .isFalse();
    }

    @Test
    void aDeferredCallMovesFromListToListUntilItsResultIsReported() {
        IdempotencyRecord waiting = defer("a", "r", 5_000_000);
        IdempotencyRecord taken = waiting.taken("taker", 10, 0, "epoch");
        IdempotencyRecord back = taken.requeued("again", 0);
        IdempotencyRecord ended = back.undelivered(back.facts(), Buffer.buffer("result"), later);

        assertThat(listsAfter(waiting, taken)).containsExactly("taken:r");
        assertThat(await(() -> store().renew(List.of(taken)))).containsExactly(true);
        assertThat(listsAfter(taken, back)).containsExactly("waiting:r");
        assertThat(find("a").answer()).hasToString("request");
        assertThat(listsAfter(back, ended)).containsExactly("callback:r");
        merge(waiting, taken, back);
        assertThat(find("a").phase()).isEqualTo(KeyPhase.UNDELIVERED);
        assertThat(find("a").expiresAt()).isGreaterThan(later - 60_000);
        assertThat(listsAfter(ended, ended.reported())).isEmpty();
    }

    @Test
    void everyPairOfRecordsMergesByOneRule() {
        int id = 0;
        for (KeyPhase oldPhase : KeyPhase.values()) {
            for (KeyPhase newPhase : KeyPhase.values()) {
                for (int stamps = 0; stamps < 9; stamps++) {
                    IdempotencyRecord old = record("id" + id++, oldPhase, stamps / 3);
                    IdempotencyRecord next = record(old.id(), newPhase, stamps % 3);
                    merge(old, next, old, next);
                    IdempotencyRecord expected = next.supersedes(old) ? next : old;
                    assertThat(next.supersedes(old) && old.supersedes(next)).isFalse();
                    assertThat(find(old.id()))
                            .as("%s, then %s", old, next)
                            .extracting(IdempotencyRecord::claim, IdempotencyRecord::phase, IdempotencyRecord::answer)
                            .containsExactly(expected.claim(), expected.phase(), expected.answer());
                }
            }
        }
    }

    @Test
    void aKeysHistoryCanBeWrittenBackInAnyOrder() {
        for (int seed = 0; seed < 50; seed++) {
            String id = "id" + seed;
            List<IdempotencyRecord> history = new ArrayList<>();
            Stream.of(KeyPhase.SENDING, KeyPhase.UNKNOWN, KeyPhase.FREE)
                    .forEach(phase -> history.add(record(id, phase, 1)));
            Stream.of(KeyPhase.SENDING, KeyPhase.EXECUTED, KeyPhase.ANSWERED)
                    .forEach(phase -> history.add(record(id, phase, 2)));
            Collections.shuffle(history, new Random(seed));
            merge(history.toArray(IdempotencyRecord[]::new));
            assertThat(find(id).answer().length()).as("seed " + seed).isEqualTo(7);
        }
        assertThat(unknown()).isEmpty();
    }

    protected IdempotencyRecord record(String id, KeyPhase phase, long stamp) {
        return KeyFixtures.record(upstream, id, phase, stamp, 7, later);
    }

    protected IdempotencyRecord defer(String id, String route, long order) {
        IdempotencyRecord deferred = record(id, KeyPhase.CLAIMED, 1)
                .deferred(
                        new Deferral("token", route, null, "key", Priority.NORMAL, order, 0),
                        Buffer.buffer("request"),
                        later);
        assertThat(swap(null, deferred).done()).isTrue();
        return deferred;
    }

    protected List<String> due(String list, long until) {
        return await(() -> store().due(list, until, 0, 10));
    }

    private Set<String> listsAfter(IdempotencyRecord expected, IdempotencyRecord next) {
        assertThat(swap(expected, next).done()).isTrue();
        return await(() -> store().poll()).lists().keySet();
    }

    protected IdempotencyRecord claim(String id, long stamp) {
        IdempotencyRecord claimed = record(id, KeyPhase.CLAIMED, stamp);
        assertThat(swap(null, claimed).done()).isTrue();
        return claimed;
    }

    protected RecordStore.Swap swap(IdempotencyRecord expected, IdempotencyRecord next) {
        return await(() -> store().compareAndSet(expected, next));
    }

    protected void merge(IdempotencyRecord... records) {
        await(() -> store().merge(List.of(records)));
    }

    protected IdempotencyRecord find(String id) {
        return await(() -> store().find(List.of(id), true)).get(0).record();
    }

    protected List<String> unknown() {
        long count = await(() -> store().poll()).unknown();
        List<String> ids = await(() -> store().unknownIds(0, 1000));
        assertThat(ids).hasSize((int) count);
        return ids;
    }
}
