package dev.sluice.idempotency.claim;

import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.store.RecordJournal;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.policy.model.Endpoint;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One call's hold on its key, from the claim to its recorded end. On the coordinator, but for {@link #mayWrite}. */
public final class KeyClaim implements ClaimResult {
    /** A write must follow the change to sending within this time, which ends before the lease that the change renews. */
    static final long WRITE_WITHIN_MILLIS = RecordStore.LEASE_MILLIS - 1000;

    private static final long RELEASE_RETRY_MILLIS = 250;

    private final KeyClaims claims;
    private final KeyedRequest request;
    private final Loop loop;
    private final RecordJournal journal;
    private final RecordStore store;
    private final long resendUntil;
    private final boolean resend;
    private final boolean deferred;
    private IdempotencyRecord record;
    private long leasedUntil;
    private boolean endedElsewhere;
    private volatile boolean unsent;
    private volatile long writeBefore = Long.MIN_VALUE;

    KeyClaim(
            KeyClaims claims,
            KeyedRequest request,
            IdempotencyRecord record,
            Loop loop,
            RecordJournal journal,
            long askedAt) {
        this.claims = claims;
        this.request = request;
        this.record = record;
        this.loop = loop;
        this.journal = journal;
        this.store = journal.store();
        this.resend = record.claim().isResend();
        this.deferred = !resend && record.deferral() != null;
        this.leasedUntil = askedAt + RecordStore.LEASE_MILLIS;
        // The store's clock may be ahead of this replica's idea of it by one round trip.
        this.resendUntil = request.terms().windowMillis() == 0
                ? Long.MIN_VALUE
                : loop.millis()
                        - store.now()
                        - store.deadlineMillis()
                        + record.claim().resendUntil(request.terms().windowMillis());
    }

    public IdempotencyRecord record() {
        return record;
    }

    /** Whether an earlier call with this key may have been sent. Any thread may ask, as for the next two. */
    boolean isResend() {
        return resend;
    }

    /** Whether the partner would still take a call with this key for a repeat. */
    boolean isDeduped() {
        return loop.millis() < resendUntil;
    }

    boolean mayWrite() {
        return loop.millis() < writeBefore;
    }

    /** Records that the call is about to be written. Fails with a {@link Refusal} if it must not be. */
    Future<Void> markSending(Endpoint endpoint, boolean writtenBefore) {
        boolean repeats = resend || writtenBefore;
        String injected = request.terms().windowMillis() > 0 || record.facts().has(Fact.VALUES)
                ? KeyedRequest.injectedDigest(request.id(), endpoint)
                : null;
        boolean rotated = !request.identity().ignoresCredential()
                && !Objects.equals(injected, record.facts().text(Fact.INJECTED));
        if (repeats && (rotated || !isDeduped())) {
            return Future.failedFuture(
                    new Refusal(
                            Problem.OUTCOME_UNKNOWN,
                            "A call with this key may have been sent, and the partner would no longer take this one for a repeat."));
        }
        UnaryOperator<IdempotencyRecord> sending = running -> running.as(
                KeyPhase.SENDING,
                running.facts()
                        .edit()
                        .set(Fact.INJECTED, injected)
                        .set(Fact.QUEUED_IN, null)
                        .set(Fact.WRITTEN_AT, storeTimeOf(loop.millis() + WRITE_WITHIN_MILLIS))
                        .build());
        if (record.claim().isUnrecorded()) {
            return sendUnmarked(sending);
        }
        return claims.persist(() -> {
                    long askedAt = loop.millis();
                    return change(sending).andThen(changed -> {
                        if (changed.succeeded()) {
                            leasedUntil = askedAt + RecordStore.LEASE_MILLIS;
                            writeBefore =
                                    Math.min(askedAt + WRITE_WITHIN_MILLIS, repeats ? resendUntil : Long.MAX_VALUE);
                        }
                    });
                })
                .recover(failure -> failure instanceof Refusal ? Future.failedFuture(failure) : sendUnmarked(sending));
    }

    /** Undoes {@link #markSending} for a call that goes back to waiting, never written. Never fails. */
    Future<Void> markQueued() {
        return record.claim().isUnrecorded()
                ? Future.succeededFuture()
                : change(running -> running.as(KeyPhase.CLAIMED, running.facts().with(Fact.QUEUED_IN, store.epoch())))
                        .otherwiseEmpty();
    }

    /**
     * Records how the call ended, and never fails.
     *
     * @param lastWriteAt by {@code Clock.millis}; {@code Long.MIN_VALUE} if it was never written
     * @return whether the caller may be told the verdict as it is
     */
    Future<Boolean> end(Verdict verdict, long lastWriteAt) {
        if (deferred && verdict.outcome() == KeyPhase.FREE) {
            unsent = true;
            return Future.succeededFuture(true);
        }
        claims.ended(this);
        if (verdict.outcome() == KeyPhase.FREE) {
            return withdraw().andThen(ignored -> claims.wake(request));
        }
        IdempotencyRecord ended = verdict.outcome() == KeyPhase.UNKNOWN
                ? record.as(KeyPhase.SENDING, record.facts().with(Fact.WRITTEN_AT, storeTimeOf(lastWriteAt)))
                        .unknown(verdict.cause(), verdict.answer(), store.now())
                        .expiringAt(loop.millis() + request.terms().unknownMillis())
                : executed(record.as(KeyPhase.SENDING, record.facts()), verdict);
        Future<Boolean> stored = request.terms().cancels() && ended.phase().isSpent()
                ? winAgainstCancel(verdict, ended)
                : journal.write(ended).map(true);
        record = ended;
        return stored.andThen(ignored -> {
            claims.wake(request);
            if (ended.phase().isUnknown()) {
                claims.events().turnedUnknown(ended);
            }
        });
    }

    /** Whether this is a deferred call's claim, the partner has not acted, and it only remains to {@link #release} it. Any thread may ask. */
    public boolean isUnsent() {
        return unsent;
    }

    /** Whether the call was withdrawn, or its claim taken for lapsed, while it waited. */
    public boolean wasEndedElsewhere() {
        return endedElsewhere;
    }

    /**
     * Replaces the claim of a deferred call that {@link #isUnsent}. It keeps the lease and tries until the store answers.
     * A merge would not do, since it could undo a withdrawal.
     */
    public Future<Void> release(IdempotencyRecord next) {
        return Future.future(released -> tryRelease(next, released));
    }

    private void tryRelease(IdempotencyRecord next, Promise<Void> released) {
        IdempotencyRecord own = record;
        journal.update(own, standing -> {
                    boolean lost = standing.phase() == KeyPhase.LOST
                            && standing.claim().time() == own.claim().time();
                    return lost
                                    || (standing.isSameClaimAs(own)
                                            && (standing.phase().needsLease() || standing.phase() == KeyPhase.UNKNOWN))
                            ? next
                            : null;
                })
                .compose(update ->
                        update.record() == null ? journal.compareAndSet(null, next) : Future.succeededFuture())
                .onComplete(
                        done -> {
                            claims.ended(this);
                            claims.wake(request);
                            released.complete();
                        },
                        away -> loop.schedule(RELEASE_RETRY_MILLIS, () -> tryRelease(next, released)));
    }

    /** Settles the key by an answer that came after its call had ended as unknown. */
    void settleLate(Verdict verdict) {
        IdempotencyRecord own = record;
        if (verdict.outcome() == KeyPhase.UNKNOWN || !own.phase().isUnknown()) {
            return;
        }
        // A repeat to a partner that dedupes may have claimed the key since. It stands for the same payment.
        Function<IdempotencyRecord, @Nullable IdempotencyRecord> settle = standing -> {
            boolean samePayment =
                    standing.claim().firstSent() == own.claim().firstSent() && !standing.cancelMayBeWritten();
            if (verdict.outcome() == KeyPhase.FREE) {
                return standing.isSameClaimAs(own) && standing.phase() == KeyPhase.UNKNOWN
                        ? standing.settled(KeyPhase.FREE, standing.expiresAt())
                        : null;
            }
            KeyPhase next = verdict.answer().length() == 0 ? KeyPhase.EXECUTED : KeyPhase.ANSWERED;
            return samePayment
                            && !standing.phase().isRunning()
                            && standing.phase().canBecome(next)
                    ? executed(standing, verdict)
                    : null;
        };
        journal.update(own, settle).onComplete(update -> {
            if (update.succeeded() && update.result().changed()) {
                claims.events().settled(own, verdict.outcome(), KeyEvents.SettledBy.LATE_ANSWER, "");
            } else if (update.failed() || !journalHasBeenHeard(update.result())) {
                Optional.ofNullable(settle.apply(own)).ifPresent(journal::write);
            }
        });
    }

    void renewed(long askedAt, boolean kept) {
        leasedUntil = kept && loop.millis() < leasedUntil
                ? Math.max(leasedUntil, askedAt + RecordStore.LEASE_MILLIS)
                : Long.MIN_VALUE;
    }

    /** False if the store has yet to hear even that the call ended. */
    private boolean journalHasBeenHeard(RecordJournal.Update update) {
        IdempotencyRecord standing = update.record();
        return standing != null && !record.supersedes(standing);
    }

    /** Gives whether no call with this key can have been acted on. */
    private Future<Boolean> withdraw() {
        if (record.claim().isUnrecorded()) {
            claims.withdrawLater(record);
            return Future.succeededFuture(false);
        }
        // Once the lease has lapsed, another call may have taken the key.
        long window = request.terms().windowMillis();
        boolean surelyUnsent = !resend && loop.millis() < leasedUntil && !(window > 0 && store.missedWithin(window));
        record = record.withdrawn(store.now());
        return journal.write(record).map(surelyUnsent);
    }

    /**
     * A replica that has missed this one's lease may be cancelling the call. The caller hears of a success only once the
     * store has it, so that nobody is told of a payment that is then undone.
     */
    private Future<Boolean> winAgainstCancel(Verdict verdict, IdempotencyRecord ended) {
        IdempotencyRecord own = record;
        return claims.persist(() -> journal.update(
                        own,
                        standing -> standing.isSameClaimAs(own)
                                        && !standing.cancelMayBeWritten()
                                        && standing.phase().canBecome(ended.phase())
                                ? executed(standing, verdict)
                                : null))
                .map(RecordJournal.Update::record)
                .otherwiseEmpty()
                .compose(standing -> {
                    boolean same = standing != null && standing.isSameClaimAs(own);
                    if (same && standing.cancelMayBeWritten()) {
                        // A copy of the answer could be written back after a loss, and replayed.
                        return journal.write(standing).map(false);
                    }
                    return same && standing.phase().isSpent()
                            ? Future.succeededFuture(true)
                            : journal.write(ended).map(false);
                });
    }

    private IdempotencyRecord executed(IdempotencyRecord standing, Verdict verdict) {
        return standing.executed(
                verdict.answer(), loop.millis() + request.terms().keepMillis());
    }

    /** Without the store, only a partner that dedupes makes a write safe. A deferred call can wait, and may have been withdrawn. */
    private Future<Void> sendUnmarked(UnaryOperator<IdempotencyRecord> sending) {
        if (deferred || !isDeduped() || store.isDurable()) {
            return Future.failedFuture(KeyClaims.unreachable());
        }
        record = sending.apply(record);
        writeBefore = resendUntil;
        return Future.succeededFuture();
    }

    /** Changes the record while it is still this call's running claim. */
    private Future<Void> change(UnaryOperator<IdempotencyRecord> change) {
        IdempotencyRecord own = record;
        return journal.update(
                        own,
                        standing ->
                                standing.isSameClaimAs(own) && standing.phase().isRunning()
                                        ? change.apply(standing)
                                        : null)
                .compose(update -> {
                    if (!update.changed()) {
                        endedElsewhere = true;
                        leasedUntil = Long.MIN_VALUE;
                        return Future.failedFuture(new Refusal(
                                Problem.STATE_UNAVAILABLE,
                                "This call was not sent, because its claim on the key lapsed while it waited.",
                                1000));
                    }
                    record = Objects.requireNonNull(update.record());
                    return Future.succeededFuture();
                });
    }

    /** The latest that the store's clock can show at a time of this process. */
    private long storeTimeOf(long millis) {
        return store.now() + store.deadlineMillis() + millis - loop.millis();
    }
}
