package dev.sluice.idempotency.record;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is recorded under one idempotency key.
 *
 * @param id the key's hash, which no other upstream's key shares
 * @param rank the highest {@link KeyPhase#rank} that this claim has had
 * @param revision how often this claim has changed
 * @param fingerprint the hash of the request's bytes, then of its credential; empty if the record was lost
 * @param call what an operator needs to find the call at the partner, as JSON; empty once the outcome is known
 * @param answer what repeats get, as {@link StoredAnswers} encodes it; may be empty. Until a deferred call has
 *     ended, its request
 * @param due when a worker takes the record, and for what
 * @param expiresAt by this process's {@code Clock.millis}
 */
public record IdempotencyRecord(
        String upstream,
        String id,
        ClaimId claim,
        KeyPhase phase,
        int rank,
        long revision,
        String fingerprint,
        String call,
        Buffer answer,
        RecordFacts facts,
        DuePlace due,
        long expiresAt) {

    public static final long UNKNOWN_MILLIS = Duration.ofDays(30).toMillis();
    public static final Buffer NO_ANSWER = Buffer.buffer(0);

    /** Leaves a moment for an answer that is only just late. */
    private static final long FIRST_ASK_MILLIS = 1000;

    public static IdempotencyRecord claimed(
            String upstream,
            String id,
            ClaimId claim,
            String fingerprint,
            String call,
            RecordFacts facts,
            long expiresAt) {
        return new IdempotencyRecord(
                upstream,
                id,
                claim,
                KeyPhase.CLAIMED,
                0,
                0,
                fingerprint,
                call,
                NO_ANSWER,
                facts,
                DuePlace.NONE,
                expiresAt);
    }

    /** This new claim as a stored call, which waits for any replica to take it. */
    public IdempotencyRecord deferred(Deferral deferral, Buffer request, long expiry) {
        return new IdempotencyRecord(
                upstream,
                id,
                new ClaimId(claim.owner(), claim.stamp(), claim.stamp(), 0),
                KeyPhase.DEFERRED,
                0,
                0,
                fingerprint,
                call,
                request,
                facts.edit()
                        .set(Fact.DEFERRAL, deferral.toJson())
                        .set(Fact.QUEUED_IN, null)
                        .build(),
                deferral.placeOn(DuePlace.WAITING),
                expiry);
    }

    /** The claim with which a replica takes this deferred call. {@code windowMillis} is the partner's for repeats. */
    public IdempotencyRecord taken(String owner, long storeNow, long windowMillis, String epoch) {
        long stamp = Math.max(storeNow, claim.time() + 1);
        return new IdempotencyRecord(
                upstream,
                id,
                new ClaimId(owner, stamp, stamp, stamp + windowMillis),
                KeyPhase.CLAIMED,
                0,
                0,
                fingerprint,
                call,
                answer,
                facts.with(Fact.QUEUED_IN, epoch),
                Objects.requireNonNull(deferral()).placeOn(DuePlace.TAKEN),
                expiresAt);
    }

    /** This taken call, which the partner has not acted on, back in line at the store's time {@code notBefore}, or in its old place for 0. */
    public IdempotencyRecord requeued(String owner, long notBefore) {
        DuePlace first = Objects.requireNonNull(deferral()).placeOn(DuePlace.WAITING);
        long stamp = claim.time() + 1;
        return new IdempotencyRecord(
                upstream,
                id,
                new ClaimId(owner, stamp, stamp, 0),
                KeyPhase.DEFERRED,
                0,
                0,
                fingerprint,
                call,
                answer,
                facts.edit()
                        .set(Fact.QUEUED_IN, null)
                        .set(Fact.WRITTEN_AT, null)
                        .build(),
                notBefore == 0 ? first : DuePlace.at(first.list(), notBefore),
                expiresAt);
    }

    /** The next revision, for a deferred call that ends with {@code result} and leaves its key free. */
    public IdempotencyRecord undelivered(RecordFacts newFacts, Buffer result, long expiry) {
        return next(KeyPhase.UNDELIVERED, newFacts, result, DuePlace.NONE, expiry);
    }

    /** The next revision, for a deferred call whose present outcome needs no more callbacks. */
    public IdempotencyRecord reported() {
        return rescheduled(
                0,
                facts.edit()
                        .set(Fact.REPORTED, phase.outcome())
                        .set(Fact.WORKER, null)
                        .set(Fact.CALLBACKS, null)
                        .build());
    }

    /** Null unless the call was answered with 202. */
    public @Nullable Deferral deferral() {
        return Deferral.in(facts);
    }

    /** The store's time at which a worker takes the record; 0 for never. */
    public long dueAt() {
        return due.at();
    }

    /** 0 unless the partner is to be asked. */
    public long nextAskAt() {
        return due.list().equals(DuePlace.ASK) ? due.at() : 0;
    }

    /** A loss of data may have undone the change to sending, so a claim is known to be unwritten only if there was none since its epoch. */
    public boolean isSurelyUnwritten(Predicate<String> noLossSince) {
        String epoch = facts.text(Fact.QUEUED_IN);
        return phase == KeyPhase.DEFERRED
                || (phase == KeyPhase.CLAIMED && !claim.isResend() && epoch != null && noLossSince.test(epoch));
    }

    /** What stands for a record of which only {@code used} is left. {@code record-common.lua} makes the same. */
    public static IdempotencyRecord lost(String upstream, String id, UsedKey used, long expiresAt) {
        KeyPhase phase = used.isExecuted() ? KeyPhase.EXECUTED : KeyPhase.LOST;
        var claim = new ClaimId("lost:" + used.claimedAt(), used.claimedAt(), used.claimedAt(), 0);
        return new IdempotencyRecord(
                upstream,
                id,
                claim,
                phase,
                phase.rank(),
                0,
                "",
                "",
                NO_ANSWER,
                RecordFacts.NONE,
                DuePlace.NONE,
                expiresAt);
    }

    /** The next revision, with other facts. */
    public IdempotencyRecord as(KeyPhase next, RecordFacts newFacts) {
        return next(next, newFacts, answer, due, expiresAt);
    }

    /** The next revision, due for the same work at another time, or for none at 0. */
    public IdempotencyRecord rescheduled(long newDueAt, RecordFacts newFacts) {
        DuePlace place = place(phase, newFacts, DuePlace.at(due.isListed() ? due.list() : DuePlace.ASK, newDueAt));
        return new IdempotencyRecord(
                upstream, id, claim, phase, rank, revision + 1, fingerprint, call, answer, newFacts, place, expiresAt);
    }

    /**
     * The next revision, for a call that may have been sent. It falls due if the route can ask the partner.
     *
     * @param kept an answer that repeats get meanwhile; may be empty
     */
    public IdempotencyRecord unknown(UnknownCause cause, Buffer kept, long storeNow) {
        RecordFacts noted = facts.json().isEmpty()
                ? facts
                : facts.edit()
                        .set(Fact.CAUSE, cause.word())
                        .set(Fact.UNKNOWN_SINCE, storeNow)
                        .set(Fact.QUEUED_IN, null)
                        .set(Fact.ASKS, null)
                        .set(Fact.WORKER, null)
                        .build();
        return next(
                KeyPhase.UNKNOWN,
                noted,
                kept,
                facts.has(Fact.VALUES) ? DuePlace.at(DuePlace.ASK, storeNow + FIRST_ASK_MILLIS) : DuePlace.NONE,
                expiresAt);
    }

    /** The next revision, for a call that the partner has acted on; {@code kept} is empty if no answer is kept. */
    public IdempotencyRecord executed(Buffer kept, long expiry) {
        return next(kept.length() == 0 ? KeyPhase.EXECUTED : KeyPhase.ANSWERED, facts, kept, DuePlace.NONE, expiry);
    }

    /** The next revision, for an outcome that leaves no answer. */
    public IdempotencyRecord settled(KeyPhase outcome, long expiry) {
        return next(outcome, facts, NO_ANSWER, DuePlace.NONE, expiry);
    }

    /** The next revision, for a call that the partner has not acted on. An earlier one may still have been sent. */
    public IdempotencyRecord withdrawn(long storeNow) {
        return claim.isResend() ? unknown(cause(), NO_ANSWER, storeNow) : settled(KeyPhase.FREE, expiresAt);
    }

    /** The next revision of a running claim whose replica has fallen silent. */
    public IdempotencyRecord lapsed(Predicate<String> noLossSince, long storeNow) {
        if (isSurelyUnwritten(noLossSince)) {
            return settled(KeyPhase.ABANDONED, expiresAt);
        }
        return unknown(UnknownCause.REPLICA_LOST, NO_ANSWER, storeNow);
    }

    /** The same revision under another identity, for a call that goes out although the store has not confirmed its claim. */
    public IdempotencyRecord unrecorded() {
        var other = new ClaimId(claim.owner(), ClaimId.UNRECORDED, claim.firstSent(), claim.resendUntil());
        return claimed(upstream, id, other, fingerprint, call, facts, expiresAt);
    }

    /** The next revision of a lost record, once a repeat has shown which key it stands for. */
    public IdempotencyRecord identified(String repeat) {
        return new IdempotencyRecord(
                upstream, id, claim, phase, rank, revision + 1, fingerprint, repeat, answer, facts, due, expiresAt);
    }

    public IdempotencyRecord expiringAt(long expiry) {
        return new IdempotencyRecord(
                upstream, id, claim, phase, rank, revision, fingerprint, call, answer, facts, due, expiry);
    }

    /** The same revision, less an answer for which there is no memory. Its rank lets the whole record win over it. */
    public IdempotencyRecord withoutAnswer() {
        KeyPhase bare = phase == KeyPhase.ANSWERED ? KeyPhase.EXECUTED : phase;
        int bareRank = rank == phase.rank() ? bare.rank() : rank;
        return new IdempotencyRecord(
                upstream, id, claim, bare, bareRank, revision, fingerprint, call, NO_ANSWER, facts, due, expiresAt);
    }

    /** The same revision, with what it holds of the request and the answer in another form. */
    IdempotencyRecord withContent(String newFingerprint, String newCall, Buffer newAnswer, RecordFacts newFacts) {
        return new IdempotencyRecord(
                upstream,
                id,
                claim,
                phase,
                rank,
                revision,
                newFingerprint,
                newCall,
                newAnswer,
                newFacts,
                due,
                expiresAt);
    }

    /** Whether only its claim, phase and times can be read, because this replica lacks the secret key. */
    public boolean isEncrypted() {
        return RecordCipher.isEncrypted(fingerprint)
                || RecordCipher.isEncrypted(call)
                || RecordCipher.isEncrypted(facts.json());
    }

    public UnknownCause cause() {
        String word = facts.text(Fact.CAUSE);
        return Stream.of(UnknownCause.values())
                .filter(cause -> cause.word().equals(word))
                .findAny()
                .orElse(phase == KeyPhase.LOST ? UnknownCause.RECORD_LOST : UnknownCause.BROKEN);
    }

    /** One member of {@link #call}. */
    public @Nullable String ofCall(String name) {
        return call.isEmpty() ? null : new JsonObject(call).getString(name);
    }

    public boolean isSameClaimAs(IdempotencyRecord other) {
        return claim.owner().equals(other.claim.owner());
    }

    public boolean cancelMayBeWritten() {
        return rank >= KeyPhase.CANCELLING.rank();
    }

    /** What compare-and-set compares. */
    public String version() {
        return phase.state().word() + " " + revision + " " + claim.owner();
    }

    /**
     * Whether this replaces {@code old}, so that replicas can write back in any order. The later claim wins, but no
     * claim frees a key for which another, of which it did not know, may have been sent. {@code record-merge.lua} has
     * the same rule.
     */
    public boolean supersedes(IdempotencyRecord old) {
        long stamp = claim.stamp();
        long oldStamp = old.claim.stamp();
        if (isSameClaimAs(old)) {
            return rank > old.rank || (rank == old.rank && revision > old.revision);
        }
        if (old.phase.isUnsent() && !phase.isUnsent()) {
            return phase.isSpent() || claim.isUnrecorded() || stamp > oldStamp;
        }
        if (phase.isUnsent() && !old.phase.isUnsent()) {
            return !old.phase.isSpent() && !old.claim.isUnrecorded() && stamp > oldStamp;
        }
        return stamp > oldStamp || (stamp == oldStamp && rank > old.rank);
    }

    private IdempotencyRecord next(KeyPhase wanted, RecordFacts newFacts, Buffer kept, DuePlace asked, long expiry) {
        if (!phase.canBecome(wanted)) {
            throw new IllegalStateException(phase + " cannot become " + wanted);
        }
        KeyPhase next = wanted == KeyPhase.FREE && deferral() != null ? KeyPhase.UNDELIVERED : wanted;
        boolean open = next.isRunning() || next.isUnknown();
        RecordFacts nextFacts = open ? newFacts : newFacts.settled();
        return new IdempotencyRecord(
                upstream,
                id,
                claim,
                next,
                Math.max(rank, next.rank()),
                revision + 1,
                fingerprint,
                open ? call : "",
                kept,
                nextFacts,
                place(next, nextFacts, asked),
                expiry);
    }

    /** A deferred call counts as waiting until it is written, and is due for its callback once nothing else is. */
    private DuePlace place(KeyPhase next, RecordFacts nextFacts, DuePlace asked) {
        Deferral deferral = Deferral.in(nextFacts);
        if (deferral == null) {
            return asked;
        }
        if (next.needsLease()) {
            return next == KeyPhase.CLAIMED && !claim.isResend() ? deferral.placeOn(DuePlace.TAKEN) : DuePlace.NONE;
        }
        boolean unreported = deferral.callbackKey() != null && !next.outcome().equals(nextFacts.text(Fact.REPORTED));
        return unreported && !asked.isListed() ? deferral.placeOn(DuePlace.CALLBACK) : asked;
    }
}
