package dev.sluice.idempotency.claim;

import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.store.RecordJournal;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import dev.sluice.redis.RedisFull;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Stores deferred calls under their keys, and claims them when it is their turn. On the coordinator. */
public final class DeferredClaims {
    private static final int MOST_CONFLICTS = 8;

    /**
     * A call that is to be stored.
     *
     * @param stored its request, as {@link StoredRequests} encodes it
     * @param refusal what it gets if it is not a repeat, because it cannot be stored; else null
     */
    public record Offer(
            KeyedRequest request,
            Deferral deferral,
            Buffer stored,
            @Nullable Refusal refusal) {}

    private final Loop loop;
    private final RecordJournal journal;
    private final RecordStore store;
    private final KeyClaims claims;
    private final Supplier<String> owners;

    public DeferredClaims(Loop loop, RecordJournal journal, KeyClaims claims, Supplier<String> owners) {
        this.loop = loop;
        this.journal = journal;
        this.store = journal.store();
        this.claims = claims;
        this.owners = owners;
    }

    /**
     * Gives the call's new record, or that of the deferred call which it repeats, or nothing if the key belongs to a call
     * that was not deferred. Fails with a {@link Refusal}.
     */
    public Future<Optional<IdempotencyRecord>> accept(Offer offer) {
        return claims.persist(() -> tryStore(offer, null, 0))
                .recover(failure -> Future.failedFuture(
                        failure instanceof Refusal
                                ? failure
                                : failure instanceof RedisFull
                                        ? new Refusal(
                                                Problem.STATE_UNAVAILABLE,
                                                "This call was not stored, because Redis is full.",
                                                1000)
                                        : new Refusal(
                                                        Problem.STATE_UNAVAILABLE,
                                                        "The records cannot be reached, so this call may or may not be stored.",
                                                        1000)
                                                .unknown()));
    }

    /** Gives nothing if another replica was first. After a failure the claim may stand, and is put back when it lapses. */
    public Future<Optional<KeyClaim>> take(IdempotencyRecord deferred, KeyedRequest request) {
        long askedAt = loop.millis();
        IdempotencyRecord taken =
                deferred.taken(owners.get(), store.now(), request.terms().windowMillis(), store.epoch());
        return journal.compareAndSet(deferred, taken)
                .map(swap -> swap.done() ? Optional.of(claims.begin(request, taken, askedAt)) : Optional.empty());
    }

    /** Puts a call that {@link KeyClaim#isUnsent} back in line; see {@link IdempotencyRecord#requeued}. */
    public Future<Void> requeue(KeyClaim claim, long notBefore) {
        return claim.release(claim.record().requeued(owners.get(), notBefore));
    }

    private Future<Optional<IdempotencyRecord>> tryStore(Offer offer, @Nullable IdempotencyRecord over, int conflicts) {
        KeyedRequest request = offer.request();
        Refusal refusal = offer.refusal();
        if (conflicts == MOST_CONFLICTS) {
            return Future.failedFuture(
                    new Refusal(Problem.IN_PROGRESS, "A call with this key is still under way.", 1000));
        }
        if (refusal != null) {
            return store.find(List.of(request.id()), true)
                    .compose(found ->
                            found.isEmpty() || isFree(request, found.get(0).record())
                                    ? Future.failedFuture(refusal)
                                    : afterConflict(offer, found.get(0), conflicts + 1));
        }
        long expiry = loop.millis()
                + offer.deferral().deadline()
                - store.now()
                + request.terms().unknownMillis();
        IdempotencyRecord deferred = request.claim(over, owners.get(), store, loop.millis())
                .deferred(offer.deferral(), offer.stored(), expiry);
        return journal.compareAndSet(over, deferred)
                .compose(swap -> swap.done()
                        ? Future.succeededFuture(Optional.of(deferred))
                        : afterConflict(offer, swap.standing(), conflicts + 1));
    }

    private Future<Optional<IdempotencyRecord>> afterConflict(
            Offer offer, @Nullable StoredRecord standing, int conflicts) {
        if (standing == null || isFree(offer.request(), standing.record())) {
            return tryStore(offer, standing == null ? null : standing.record(), conflicts);
        }
        if (standing.hasLapsed()) {
            return claims.endLapsed(standing).compose(ended -> tryStore(offer, null, conflicts));
        }
        IdempotencyRecord record = standing.record();
        boolean repeats =
                record.deferral() != null && offer.request().identity().differenceFrom(record) == null;
        return Future.succeededFuture(repeats ? Optional.of(record) : Optional.empty());
    }

    /** A caller that polls by repeating its call is told once that it ended unsent. Only its next repeat starts anew. */
    private static boolean isFree(KeyedRequest request, IdempotencyRecord record) {
        return record.phase().isFree()
                && (record.deferral() == null
                        || record.facts().has(Fact.RESULT_GIVEN)
                        || request.identity().differenceFrom(record) != null);
    }
}
