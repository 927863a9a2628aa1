package dev.sluice.idempotency.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Priority;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.testing.FakeLoop;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import org.junit.jupiter.api.Test;

class RecordJournalTest {
    private final FakeLoop loop = new FakeLoop();
    private final RecordStore store = new MemoryRecordStore("pg", loop, new BoundedRecords(loop, 1 << 20));
    private final RecordJournal journal = new RecordJournal("pg", loop, store, new BoundedRecords(loop, 1 << 20));

    @Test
    void aStaleStoreThatShowsASentCallAsWaitingIsCorrected() {
        var deferral = new Deferral("token", "POST /payouts", null, null, Priority.NORMAL, 1, KeyFixtures.DAY);
        IdempotencyRecord waiting = KeyFixtures.record("pg", "a", KeyPhase.CLAIMED, 1, 0, KeyFixtures.DAY)
                .deferred(deferral, Buffer.buffer("request"), KeyFixtures.DAY);
        IdempotencyRecord sent = waiting.taken("worker", 5, 0, "epoch").lapsed(epoch -> false, 6);
        journal.write(sent);
        store.compareAndSet(sent, waiting);

        journal.refreshUnknown();

        assertThat(store.find(List.of("a"), false).result().get(0).record().version())
                .isEqualTo(sent.version());
    }

    @Test
    void theCopyOfACallSentWithoutTheStoreReplacesThatOfAnUnwrittenClaim() {
        journal.compareAndSet(null, KeyFixtures.record("pg", "a", KeyPhase.CLAIMED, 1, 0, KeyFixtures.DAY));
        IdempotencyRecord sent = KeyFixtures.record("pg", "a", KeyPhase.CLAIMED, 2, 0, KeyFixtures.DAY)
                .unrecorded()
                .lapsed(epoch -> false, 3);

        journal.write(sent);

        assertThat(journal.recall("a").version()).isEqualTo(sent.version());
    }

    @Test
    void keepsACopyOfItsOwnChangeThoughTheReplyToThatWasLost() {
        IdempotencyRecord claimed = KeyFixtures.record("pg", "a", KeyPhase.CLAIMED, 1, 0, KeyFixtures.DAY);
        IdempotencyRecord unknown = claimed.lapsed(epoch -> false, 0);
        journal.compareAndSet(null, claimed);
        store.compareAndSet(claimed, unknown);

        assertThat(journal.compareAndSet(claimed, unknown).result().done()).isFalse();
        assertThat(journal.recall("a").version()).isEqualTo(unknown.version());
    }
}
