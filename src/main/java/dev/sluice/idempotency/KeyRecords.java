package dev.sluice.idempotency;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.Loop;
import dev.sluice.idempotency.claim.DeferredClaims;
import dev.sluice.idempotency.claim.KeyClaims;
import dev.sluice.idempotency.claim.KeyEvents;
import dev.sluice.idempotency.due.DueWorker;
import dev.sluice.idempotency.index.IndexBackfill;
import dev.sluice.idempotency.index.KeyIndexFollower;
import dev.sluice.idempotency.index.UsedKeyTable;
import dev.sluice.idempotency.queue.RecoveryWait;
import dev.sluice.idempotency.reconcile.Reconciler;
import dev.sluice.idempotency.reconcile.UnknownOutcomes;
import dev.sluice.idempotency.record.UsedKey;
import dev.sluice.idempotency.store.BoundedRecords;
import dev.sluice.idempotency.store.KeyIndex;
import dev.sluice.idempotency.store.RecordJournal;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.pipeline.OwnCalls;
import dev.sluice.policy.model.Upstream;
import io.vertx.core.Future;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All that works on one upstream's records, put together without the rest of the process so that it can be simulated. */
public final class KeyRecords {
    private static final long REFRESH_MILLIS = 2000;

    /**
     * What the records are kept in.
     *
     * @param copies null for a store that can neither fail nor forget
     * @param index null likewise
     * @param tokens gives tokens that no replica gives twice
     */
    public record Backend(
            RecordStore store,
            @Nullable BoundedRecords copies,
            @Nullable KeyIndex index,
            UsedKeyTable usedKeys,
            RecoveryWait recovery,
            Supplier<String> tokens) {}

    private final Loop loop;
    private final RecordJournal journal;
    private final KeyClaims claims;
    private final DeferredClaims deferredClaims;
    private final Reconciler reconciler;
    private final DueWorker worker;
    private final UnknownOutcomes unknownOutcomes;
    private final @Nullable KeyIndexFollower follower;
    private boolean stopped;

    public KeyRecords(String upstream, Loop loop, Backend backend, Fleet fleet, OwnCalls calls, KeyEvents events) {
        this.loop = loop;
        RecordStore store = backend.store();
        journal = new RecordJournal(upstream, loop, store, backend.copies());
        claims = new KeyClaims(upstream, loop, journal, backend.recovery(), this::usedKey, backend.tokens(), events);
        reconciler = new Reconciler(loop, journal, calls, () -> fleet.share(upstream, 60) / 60.0, events);
        worker = new DueWorker(loop, journal, claims::endLapsed, backend.tokens());
        worker.add(reconciler);
        deferredClaims = new DeferredClaims(loop, journal, claims, backend.tokens());
        unknownOutcomes = new UnknownOutcomes(loop, journal, worker, events);
        KeyIndex index = backend.index();
        follower = index == null
                ? null
                : new KeyIndexFollower(
                        upstream,
                        loop,
                        store,
                        index,
                        backend.usedKeys(),
                        new IndexBackfill(
                                loop, store, index, () -> fleet.hasReleasedReplica(upstream), claims::endLapsed));
    }

    public void start() {
        worker.start();
        if (follower != null) {
            follower.start();
            refreshLater();
        }
    }

    public void follow(Upstream upstream) {
        reconciler.follow(upstream);
    }

    public void stop() {
        stopped = true;
        worker.stop();
        if (follower != null) {
            follower.stop();
        }
    }

    /** Leases go first, so that no claim under way is ever seen without its own, and records before their ids. */
    public Future<Void> writeBack(boolean lost) {
        Future<Void> begun = lost && follower != null ? follower.beginWriteBack() : Future.succeededFuture();
        // Redis gets a durable store's records from there, and the limits must not wait for that store.
        Future<Void> records = journal.store().isDurable() ? begun : begun.compose(watched -> writeBackRecords(lost));
        return records.compose(written -> follower == null ? Future.succeededFuture() : follower.writeBack(lost));
    }

    /** Gives the store what it has missed and, if it may have {@code lost} data, every copy that this replica has. */
    public Future<Void> writeBackRecords(boolean lost) {
        return claims.renewLeases().compose(renewed -> journal.writeBack(lost));
    }

    /** Whether this replica can exit without taking with it anything that the store lacks, or may have lost. */
    public Future<Boolean> isSafeToExit() {
        if (unsaved() > 0
                || follower == null
                || journal.store().isDurable()
                || !(follower.holdsKeys() || journal.holdsUsedKeys())) {
            return Future.succeededFuture(unsaved() == 0);
        }
        return follower.catchUp()
                .transform(reached -> Future.succeededFuture(
                        reached.succeeded() && journal.store().isRestored()));
    }

    public KeyClaims claims() {
        return claims;
    }

    public DeferredClaims deferredClaims() {
        return deferredClaims;
    }

    public RecordJournal journal() {
        return journal;
    }

    public DueWorker worker() {
        return worker;
    }

    public UnknownOutcomes unknownOutcomes() {
        return unknownOutcomes;
    }

    /** How many endings and withdrawals the store has yet to hear of. */
    public int unsaved() {
        return journal.unsaved() + claims.unconfirmed();
    }

    /** How many keys of the fleet are known only by their ids. */
    public long lostRecords() {
        return follower == null ? 0 : follower.lostRecords();
    }

    private Optional<UsedKey> usedKey(String id) {
        return follower == null ? Optional.empty() : follower.find(id);
    }

    private void refreshLater() {
        loop.schedule(REFRESH_MILLIS, () -> {
            if (!stopped) {
                refreshLater();
                journal.refreshUnknown();
                journal.forgetDeferred(copy -> follower != null && follower.knowsLaterThan(copy));
            }
        });
    }
}
