package dev.sluice.idempotency.deferred;

import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.store.RecordJournal;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;

/** Ends deferred calls that are still unsent: when their time is up, or when someone withdraws them. */
final class DeferredEndings {
    private final Loop loop;
    private final RecordJournal journal;
    private final RecordStore store;
    private final DeferredMeters meters;
    private final Set<String> sweeping = new HashSet<>();

    DeferredEndings(Loop loop, RecordJournal journal, DeferredMeters meters) {
        this.loop = loop;
        this.journal = journal;
        this.store = journal.store();
        this.meters = meters;
    }

    /** Never fails. A replica that has taken the call learns of it before it can write. */
    Future<Withdrawal> withdraw(DeferredCallId id, boolean byOperator) {
        var refusal = new Refusal(
                Problem.WITHDRAWN,
                (byOperator ? "An operator" : "Its caller")
                        + " withdrew the call before it was sent. Its key is free.");
        return journal.update(id.recordId(), standing -> {
                    if (!id.names(standing) || !standing.isSurelyUnwritten(store::hasLostNothingSince)) {
                        return null;
                    }
                    IdempotencyRecord withdrawn = DeferredResults.refused(standing, refusal, loop);
                    return byOperator ? withdrawn : withdrawn.reported();
                })
                .map(update -> {
                    IdempotencyRecord standing = update.record();
                    if (update.changed()) {
                        meters.ended("withdrawn");
                    }
                    if (standing == null
                            || !(id.names(standing) || standing.fingerprint().isEmpty())) {
                        return Withdrawal.NOT_FOUND;
                    }
                    return standing.phase().isFree() ? Withdrawal.WITHDRAWN : Withdrawal.IN_PROGRESS;
                })
                .otherwise(Withdrawal.STATE_UNAVAILABLE);
    }

    /** Gives the record as it then stands, and never fails. */
    Future<IdempotencyRecord> expireIfLate(IdempotencyRecord record) {
        return journal.update(
                        record,
                        standing -> isLate(standing)
                                ? DeferredResults.refused(standing, DeferredResults.expired(), loop)
                                : null)
                .map(update -> {
                    if (update.changed()) {
                        meters.expired(Objects.requireNonNull(record.deferral()).route());
                    }
                    return Objects.requireNonNullElse(update.record(), record);
                })
                .otherwise(record);
    }

    boolean isLate(IdempotencyRecord record) {
        Deferral deferral = record.deferral();
        return deferral != null
                && deferral.deadline() <= store.now()
                && record.isSurelyUnwritten(store::hasLostNothingSince);
    }

    /**
     * Expires the calls at the head of a list, which nobody takes while their route is paused or gone. Reading them also
     * has the store file anew those that the first release has changed.
     */
    void sweep(String list) {
        if (sweeping.add(list)) {
            sweep(list, 1);
        }
    }

    private void sweep(String list, int count) {
        store.due(list, Long.MAX_VALUE, 0, count)
                .compose(ids -> store.find(ids, false))
                .compose(found -> Future.all(found.stream()
                        .map(StoredRecord::record)
                        .filter(this::isLate)
                        .map(this::expireIfLate)
                        .toList()))
                .onComplete(expired -> {
                    if (expired.succeeded()
                            && expired.result().<IdempotencyRecord>list().stream()
                                    .anyMatch(DeferredResults::hasEnded)) {
                        loop.schedule(1, () -> sweep(list, RecordStore.BATCH));
                    } else {
                        sweeping.remove(list);
                    }
                });
    }
}
