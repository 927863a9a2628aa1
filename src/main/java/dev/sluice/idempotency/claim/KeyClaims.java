package dev.sluice.idempotency.claim;

import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.claim.ClaimResult.Replay;
import dev.sluice.idempotency.queue.RecoveryWait;
import dev.sluice.idempotency.queue.WaitBudget;
import dev.sluice.idempotency.queue.WaitQueues;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.UsedKey;
import dev.sluice.idempotency.store.RecordJournal;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import dev.sluice.postgres.PostgresFailure;
import dev.sluice.redis.RedisFull;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decides which of one upstream's keyed calls are sent, and keeps the claims of those that are under way alive. */
public final class KeyClaims {
    private static final long RENEW_MILLIS = 1000;
    private static final int MOST_CONFLICTS = 8;

    private final String upstream;
    private final Loop loop;
    private final RecordJournal journal;
    private final RecordStore store;
    private final RecoveryWait recovery;
    private final Function<String, Optional<UsedKey>> usedKeys;
    private final Supplier<String> owners;
    private final KeyEvents events;
    private final WaitQueues<ClaimResult> duplicates;
    private final UnconfirmedClaims unconfirmed;
    private final Set<KeyClaim> running = new LinkedHashSet<>();
    private boolean renewing;

    /**
     * @param usedKeys finds, without the store, what the fleet knew of a key
     * @param owners gives tokens that no other claim of any replica has
     */
    public KeyClaims(
            String upstream,
            Loop loop,
            RecordJournal journal,
            RecoveryWait recovery,
            Function<String, Optional<UsedKey>> usedKeys,
            Supplier<String> owners,
            KeyEvents events) {
        this.upstream = upstream;
        this.loop = loop;
        this.journal = journal;
        this.store = journal.store();
        this.recovery = recovery;
        this.usedKeys = usedKeys;
        this.owners = owners;
        this.events = events;
        this.duplicates = new WaitQueues<>(loop, Replay.class::isInstance);
        this.unconfirmed = new UnconfirmedClaims(loop, journal);
    }

    /** Fails with a {@link Refusal}. Every claim that it gives must be ended. */
    public Future<ClaimResult> admit(KeyedRequest request, WaitBudget budget) {
        return duplicates
                .await(queueOf(request), budget, () -> tryClaim(request, null, 0))
                .map(result -> result.orElseThrow(
                        () -> new Refusal(Problem.IN_PROGRESS, "A call with this key is still under way.", 1000)))
                .onSuccess(events::admitted);
    }

    /** Ends a claim whose replica has fallen silent, unless another has changed it first. An unwritten deferred call goes back in line. */
    public Future<Void> endLapsed(StoredRecord lapsed) {
        if (store.epoch().isEmpty()) {
            // A replica that has only just started would take a queued claim for one from before a loss of data.
            return Future.failedFuture(new RedisNotReady());
        }
        if (lapsed.record().deferral() != null && lapsed.record().isSurelyUnwritten(store::hasLostNothingSince)) {
            return journal.update(
                            lapsed.record().id(),
                            standing ->
                                    standing.version().equals(lapsed.record().version())
                                            ? standing.requeued(owners.get(), 0)
                                            : null)
                    .mapEmpty();
        }
        IdempotencyRecord ended = lapsed.record().lapsed(store::hasLostNothingSince, store.now());
        return journal.compareAndSet(lapsed.record(), ended).map(swap -> {
            if (swap.done() && ended.phase().isUnknown()) {
                events.turnedUnknown(ended);
            }
            return null;
        });
    }

    public Future<Void> renewLeases() {
        List<KeyClaim> all = List.copyOf(running);
        List<Future<?>> renewals = new ArrayList<>();
        long askedAt = loop.millis();
        for (int from = 0; from < all.size(); from += RecordStore.BATCH) {
            List<KeyClaim> batch = all.subList(from, Math.min(all.size(), from + RecordStore.BATCH));
            renewals.add(store.renew(batch.stream().map(KeyClaim::record).toList())
                    .onSuccess(kept -> IntStream.range(0, batch.size())
                            .forEach(i -> batch.get(i).renewed(askedAt, kept.get(i)))));
        }
        return Future.all(renewals).mapEmpty();
    }

    /** How many duplicates wait for a first call's answer. */
    public int waiting() {
        return duplicates.waiting();
    }

    /** How many claims may be in the store for calls that were refused. */
    public int unconfirmed() {
        return unconfirmed.size();
    }

    static Refusal unreachable() {
        return new Refusal(
                Problem.STATE_UNAVAILABLE, "This call was not sent, because its key's record cannot be reached.", 1000);
    }

    KeyEvents events() {
        return events;
    }

    <T> Future<T> persist(Supplier<Future<T>> operation) {
        return recovery.persist(upstream, operation);
    }

    void ended(KeyClaim claim) {
        running.remove(claim);
    }

    void wake(KeyedRequest request) {
        duplicates.wake(queueOf(request));
    }

    void withdrawLater(IdempotencyRecord claim) {
        unconfirmed.add(claim);
    }

    private static String queueOf(KeyedRequest request) {
        return request.id() + request.identity().summary();
    }

    /** Gives nothing while another call with the key is under way. Most keys are new, so it first expects no record. */
    private Future<Optional<ClaimResult>> tryClaim(
            KeyedRequest request, @Nullable IdempotencyRecord over, int conflicts) {
        if (conflicts == MOST_CONFLICTS) {
            return Future.succeededFuture(Optional.empty());
        }
        String owner = owners.get();
        return persist(() -> {
                    long askedAt = loop.millis();
                    IdempotencyRecord claimed = request.claim(over, owner, store, askedAt);
                    return journal.compareAndSet(over, claimed)
                            .compose(swap -> swap.done()
                                    ? Future.succeededFuture(Optional.<ClaimResult>of(begin(request, claimed, askedAt)))
                                    : afterConflict(request, swap.standing(), conflicts + 1));
                })
                .recover(failure -> failure instanceof Refusal
                        ? Future.failedFuture(failure)
                        : Future.succeededFuture(
                                withoutStore(request, request.claim(over, owner, store, loop.millis()), failure)));
    }

    private Future<Optional<ClaimResult>> afterConflict(
            KeyedRequest request, @Nullable StoredRecord standing, int conflicts) {
        if (standing == null) {
            return tryClaim(request, null, conflicts);
        }
        IdempotencyRecord record = standing.record();
        if (standing.hasLapsed()) {
            return endLapsed(standing).compose(ended -> tryClaim(request, null, conflicts));
        }
        IdempotencyRecord copy = record.fingerprint().isEmpty() ? journal.recall(record.id()) : null;
        if (copy != null && conflicts == 1 && copy.supersedes(record)) {
            return journal.write(copy).compose(written -> tryClaim(request, null, conflicts));
        }
        if (record.phase() == KeyPhase.LOST && record.call().isEmpty()) {
            // Only now can an operator be shown which key it is.
            IdempotencyRecord identified = record.identified(request.call());
            return journal.compareAndSet(record, identified).map(swap -> {
                if (swap.done()) {
                    events.turnedUnknown(identified);
                }
                return judge(request, record);
            });
        }
        if (record.phase().isFree() || (record.phase().isUnknown() && request.isDedupedBy(record, store.now()))) {
            return tryClaim(request, record, conflicts);
        }
        return Future.succeededFuture(judge(request, record));
    }

    KeyClaim begin(KeyedRequest request, IdempotencyRecord claimed, long askedAt) {
        KeyClaim claim = new KeyClaim(this, request, claimed, loop, journal, askedAt);
        running.add(claim);
        renewLater();
        return claim;
    }

    private void renewLater() {
        if (!renewing && !running.isEmpty()) {
            renewing = true;
            loop.schedule(RENEW_MILLIS, () -> {
                renewing = false;
                renewLater();
                renewLeases();
            });
        }
    }

    /** {@code claimed} has the owner under which the store may have made the claim after all. */
    private Optional<ClaimResult> withoutStore(KeyedRequest request, IdempotencyRecord claimed, Throwable failure) {
        boolean dedupes = request.terms().windowMillis() > 0 && !store.isDurable();
        IdempotencyRecord copy = journal.recall(request.id());
        IdempotencyRecord known = copy == null || copy.phase().isFree() ? null : copy;
        if (dedupes
                && (known == null
                        ? mayForwardUnseen(request, copy)
                        : !known.phase().isSpent() && request.isDedupedBy(known, store.now()))) {
            IdempotencyRecord forwarded = known == null
                    ? claimed
                    : request.claim(known, claimed.claim().owner(), store, loop.millis());
            return Optional.of(new KeyClaim(this, request, forwarded.unrecorded(), loop, journal, loop.millis()));
        }
        if (failure instanceof RedisFull) {
            throw new Refusal(
                    Problem.STATE_UNAVAILABLE,
                    "This call was not sent, because Redis is full and cannot record a new key.",
                    1000);
        }
        if (failure instanceof PostgresFailure failed ? failed.mayHaveRun() : !(failure instanceof RedisNotReady)) {
            unconfirmed.add(claimed);
        }
        if (dedupes
                && known != null
                && !known.phase().isRunning()
                && !request.terms().cancels()) {
            return judge(request, known);
        }
        throw unreachable().unknown();
    }

    /** Whether the partner would dedupe this call even if another replica has sent its key. */
    private boolean mayForwardUnseen(KeyedRequest request, @Nullable IdempotencyRecord freed) {
        KeyTerms terms = request.terms();
        return usedKeys.apply(request.id())
                .filter(used ->
                        freed == null || used.claimedAt() > freed.claim().time())
                .map(used -> used.isFirstClaim()
                        && used.claimedAt() >= terms.injectedSince()
                        && store.now() < used.claimedAt() + terms.windowMillis()
                        && !terms.cancels())
                .orElse(true);
    }

    private static Optional<ClaimResult> judge(KeyedRequest request, IdempotencyRecord record) {
        String difference = request.identity().differenceFrom(record);
        if (difference != null) {
            throw new Refusal(Problem.KEY_REUSED, "This key was first used with " + difference + ".");
        }
        return record.phase().isRunning() || record.phase().isFree()
                ? Optional.empty()
                : Optional.of(Replay.of(record));
    }
}
