package dev.sluice.idempotency.deferred;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.store.EncryptingRecordStore;
import dev.sluice.idempotency.store.RecordJournal;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.function.Predicate;

/** What a caller does with its deferred call: wait for it, fetch it, withdraw it. Every failure is a {@link Refusal}. */
public final class DeferredLookup {
    private static final long FIRST_LOOK_MILLIS = 20;
    private static final long LONGEST_GAP_MILLIS = 250;

    private final Loop loop;
    private final RecordJournal journal;
    private final DeferredEndings endings;
    private final DeferredBacklog backlog;

    DeferredLookup(Loop loop, RecordJournal journal, DeferredEndings endings, DeferredBacklog backlog) {
        this.loop = loop;
        this.journal = journal;
        this.endings = endings;
        this.backlog = backlog;
    }

    public static Refusal unknownCall() {
        return new Refusal(
                Problem.UNKNOWN_CALL,
                "No deferred call has this id. Its result may have expired, or its key may have been used again.");
    }

    /** Answers a GET. {@code isOwner} is asked about the caller that deferred the call. */
    public Future<Answer> fetch(DeferredCallId id, Predicate<String> isOwner, MultiMap headers) {
        long until = loop.millis() + Preferences.of(headers).waitMillis();
        return find(id, isOwner)
                .compose(record -> await(
                        new AcceptedCall(id, record, false),
                        until,
                        Promise.<Void>promise().future()));
    }

    /** Answers a DELETE. */
    public Future<Answer> withdraw(DeferredCallId id, Predicate<String> isOwner) {
        return find(id, isOwner).compose(record -> endings.withdraw(id, false)).map(result -> switch (result) {
            case WITHDRAWN -> new Answer(204, null, MultiMap.caseInsensitiveMultiMap(), Body.of(Buffer.buffer(0)));
            case IN_PROGRESS ->
                throw new Refusal(Problem.IN_PROGRESS, "The call may have been sent, so it cannot be withdrawn.");
            case NOT_FOUND -> throw unknownCall();
            case STATE_UNAVAILABLE -> throw away();
        });
    }

    /** The result if there is one by {@code until} on the loop's clock, and otherwise a 202. */
    Future<Answer> await(AcceptedCall call, long until, Future<Void> gone) {
        Promise<IdempotencyRecord> latest = Promise.promise();
        endings.expireIfLate(call.record())
                .onSuccess(record -> look(call.id(), record, until, FIRST_LOOK_MILLIS, gone, latest));
        return latest.future().compose(record -> {
            if (!DeferredResults.hasEnded(record)) {
                return Future.succeededFuture(DeferredResults.accepted(call.id(), backlog.retryAfterSeconds()));
            }
            return noteGiven(call.id(), record).map(noted -> {
                Answer answer = DeferredResults.result(record);
                if (call.isNew()) {
                    answer.headers().remove("Sluice-Replayed");
                }
                return answer;
            });
        });
    }

    private void look(
            DeferredCallId id,
            IdempotencyRecord known,
            long until,
            long gap,
            Future<Void> gone,
            Promise<IdempotencyRecord> latest) {
        long left = until - loop.millis();
        if (DeferredResults.hasEnded(known) || left <= 0 || gone.isComplete()) {
            latest.complete(known);
            return;
        }
        loop.schedule(
                Math.min(gap, left),
                () -> find(id, caller -> true)
                        .otherwise(known)
                        .onSuccess(record ->
                                look(id, record, until, Math.min(LONGEST_GAP_MILLIS, 2 * gap), gone, latest)));
    }

    private Future<IdempotencyRecord> find(DeferredCallId id, Predicate<String> isOwner) {
        return journal.store()
                .find(List.of(id.recordId()), true)
                .recover(failure -> Future.failedFuture(away()))
                .map(found -> {
                    if (found.isEmpty()) {
                        throw unknownCall();
                    }
                    IdempotencyRecord record = found.get(0).record();
                    if (record.isEncrypted()) {
                        throw EncryptingRecordStore.unreadable();
                    }
                    // Of a lost record only the key's fate is left, which a repeat of the call would be told too.
                    boolean lost =
                            record.fingerprint().isEmpty() && !record.phase().isFree();
                    if (!lost && !id.names(record)) {
                        throw unknownCall();
                    }
                    Deferral deferral = record.deferral();
                    if (deferral != null && deferral.caller() != null && !isOwner.test(deferral.caller())) {
                        throw new Refusal(Problem.FORBIDDEN, "Another caller deferred this call.").unknown();
                    }
                    return record;
                });
    }

    private Future<?> noteGiven(DeferredCallId id, IdempotencyRecord ended) {
        return journal.update(
                        ended,
                        standing -> standing.phase() == KeyPhase.UNDELIVERED
                                        && id.names(standing)
                                        && !standing.facts().has(Fact.RESULT_GIVEN)
                                ? standing.rescheduled(
                                        standing.dueAt(), standing.facts().with(Fact.RESULT_GIVEN, true))
                                : null)
                .otherwiseEmpty();
    }

    private static Refusal away() {
        return new Refusal(Problem.STATE_UNAVAILABLE, "The call's record cannot be reached.", 1000).unknown();
    }
}
