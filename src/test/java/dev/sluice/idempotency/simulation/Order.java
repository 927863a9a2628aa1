package dev.sluice.idempotency.simulation;

import dev.sluice.core.Answer;
import dev.sluice.core.Digest;
import dev.sluice.core.Message;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.deferred.DeferredCallId;
import dev.sluice.pipeline.Call;
import dev.sluice.policy.model.Route;
import io.vertx.core.AsyncResult;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** One key: what the partner really did, what callers were told, and the invariants between the two. */
final class Order {
    /** A write that the partner may have processed. */
    final class Write {
        private final String callId;
        private final long at = now();
        private long bookedAt = -1;
        private boolean disproved;

        private Write(String callId) {
            this.callId = callId;
        }

        void accept(long bookingMillis) {
            bookedAt = at + bookingMillis;
        }

        /** The partner or an operator has rightly said that it was not executed, so the key may be sent again. */
        void disprove() {
            disproved = true;
        }

        private boolean isAccepted() {
            return bookedAt >= 0;
        }
    }

    /** One call with this key, on its way. */
    final class Caller {
        private final PaymentReplica replica;
        private final String callId;
        private final int earlierWrites = writes.size();

        private Caller(PaymentReplica replica, String callId) {
            this.replica = replica;
            this.callId = callId;
        }

        void told(AsyncResult<Answer> result) {
            callers.remove(this);
            if (result.succeeded()) {
                note(callId + " is told " + result.result().status());
                if (result.result().status() == 202) {
                    var id = DeferredCallId.parse(
                            result.result().headers().get("Location").substring(DeferredCallId.LOCATION.length()));
                    receipts.computeIfAbsent(id, first -> new DeferredReceipt(Order.this, id))
                            .givenTo(callId);
                } else if (result.result().status() == 200) {
                    toldSuccess(result.result().headers().contains("Sluice-Replayed") ? null : replica);
                }
            } else if (result.cause() instanceof Refusal refusal) {
                note(callId + " is told " + refusal.problem().code() + ", " + refusal.outcome());
                refused(refusal);
            } else {
                violate("failed with " + result.cause()
                        + Arrays.toString(result.cause().getStackTrace()));
            }
        }

        private void refused(Refusal refusal) {
            if (refusal.problem() == Problem.ALREADY_EXECUTED) {
                toldSuccess(null);
            } else if (refusal.problem() == Problem.KEY_REUSED
                    || (refusal.problem() == Problem.CANCELLED && !cancelled)) {
                violate("was wrongly refused as " + refusal.problem().code());
            } else if (!refusal.maybeSent() && !sentWithoutRedis && executedBeforeOrByThisCall()) {
                violateUnlessForgotten("was executed, but a caller was told not-sent");
            }
        }

        private boolean executedBeforeOrByThisCall() {
            return IntStream.range(0, writes.size())
                    .anyMatch(i -> writes.get(i).isAccepted()
                            && (i < earlierWrites || writes.get(i).callId.equals(callId)));
        }
    }

    private final PaymentWorld world;
    private final String key;
    private final PaymentRoute route;
    private final Message request;
    private final String recordId;
    private final List<Write> writes = new ArrayList<>();
    private final List<Caller> callers = new ArrayList<>();
    private final Set<PaymentReplica> connected = new HashSet<>();
    private final Map<DeferredCallId, DeferredReceipt> receipts = new LinkedHashMap<>();
    private int calls;
    private boolean answeredWithSuccess;
    private boolean succeeded;
    private boolean cancelled;
    private boolean sentWithoutRedis;
    private boolean calledOnRelease;
    private boolean writtenByRelease;
    private boolean exposedToLoss;
    private boolean forgotten;
    private long heldForOperatorUntil;

    Order(PaymentWorld world, String key, PaymentRoute route) {
        this.world = world;
        this.key = key;
        this.route = route;
        request = new Message(
                HttpMethod.POST,
                route.path(),
                MultiMap.caseInsensitiveMultiMap().set("Idempotency-Key", key),
                Buffer.buffer("amount=1"),
                null,
                Map.of());
        Route settings = route.in(CurrentKeys.UPSTREAM);
        recordId = Digest.of(
                PaymentRoute.UPSTREAM, settings.idempotency().keyBelongsToRoute() ? settings.name() : null, null, key);
    }

    PaymentRoute route() {
        return route;
    }

    Message request(boolean deferred) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap().addAll(request.headers());
        return new Message(
                request.method(),
                request.target(),
                deferred ? headers.set("Prefer", "respond-async") : headers,
                request.body(),
                null,
                Map.of());
    }

    List<DeferredReceipt> receipts() {
        return List.copyOf(receipts.values());
    }

    String recordId() {
        return recordId;
    }

    /** As every release computes it for a call without a credential. */
    String fingerprint() {
        return new Digest()
                        .add("POST")
                        .add(request.target())
                        .add(request.caller())
                        .add(request.body().getBytes())
                        .finish()
                + new Digest().finish();
    }

    boolean hasSucceeded() {
        return succeeded;
    }

    /** Whether one of the stated exceptions has ended the promise for this key. */
    boolean isForgotten() {
        return forgotten;
    }

    boolean mayBeRepeated() {
        return now() >= heldForOperatorUntil;
    }

    Caller called(PaymentReplica replica, String callId) {
        note(callId + " calls " + replica);
        calledOnRelease |= replica.isReleased();
        Caller caller = new Caller(replica, callId);
        callers.add(caller);
        calls++;
        return caller;
    }

    void connectedBy(PaymentReplica replica) {
        connected.add(replica);
    }

    Write written(PaymentReplica sender, Call call) {
        note(call.id() + " is written");
        sentWithoutRedis |= route.dedupes() && sender.missedRedisDuring(call);
        boolean repeats = route.dedupes()
                ? !sentWithoutRedis && !isKnownToPartner() && writes.stream().anyMatch(Write::isAccepted)
                : writes.stream().anyMatch(write -> !write.disproved);
        if (receipts.values().stream().anyMatch(receipt -> receipt.forbids(call))) {
            violateUnlessForgotten("was withdrawn, and then written");
        }
        if (repeats) {
            violateUnlessForgotten("was written twice");
        }
        writtenByRelease |= sender.isReleased();
        world.knowledge().add(this, sender, true);
        Write write = new Write(call.id());
        writes.add(write);
        return write;
    }

    /** Whether a partner that dedupes still has the key. */
    boolean isKnownToPartner() {
        return route.dedupes()
                && writes.stream()
                        .filter(Write::isAccepted)
                        .limit(1)
                        .anyMatch(first -> now() < first.at + PaymentRoute.DEDUPES_MILLIS);
    }

    boolean isBooked() {
        return writes.stream().anyMatch(write -> write.isAccepted() && write.bookedAt <= now());
    }

    void answerWithSuccess() {
        answeredWithSuccess = true;
    }

    /** An ask has found nothing, which disproves the writes that would have shown by now. */
    void foundUnpaid() {
        note("is not found");
        writes.stream()
                .filter(write -> now() - write.at > BookingPartner.BOOKS_WITHIN_MILLIS)
                .forEach(Write::disprove);
    }

    void cancelledBy(PaymentReplica sender) {
        note("is cancelled by " + sender);
        cancelled = true;
        if (answeredWithSuccess) {
            // Only the record says that a cancel outranks the answer that a replica may hold.
            world.knowledge().add(this, sender, false);
        }
        checkNotBoth();
    }

    void withdrawnOn(PaymentReplica replica, Set<String> callIds) {
        note("is withdrawn on " + replica);
        world.knowledge().add(this, replica, false);
        checkUnsent(callIds);
    }

    /** What a GET on a deferred call's location gave. */
    void fetched(AsyncResult<Answer> result, Set<String> callIds) {
        if (result.succeeded()
                ? result.result().status() == 200
                : ((Refusal) result.cause()).problem() == Problem.ALREADY_EXECUTED) {
            toldSuccess(null);
        } else if (result.cause() instanceof Refusal refusal && !refusal.maybeSent()) {
            checkUnsent(callIds);
        }
    }

    /**
     * A later call may replace a result that left the key free. Redis may lose one, if the replicas that had it are gone
     * too, or never learned that their withdrawal was made.
     */
    boolean mayHaveLostItsResult(boolean withdrawalInDoubt) {
        return calls > 1
                || (exposedToLoss
                        && (withdrawalInDoubt
                                || world.hasLostReplicas()
                                || !world.redis().allowsInfo()));
    }

    /** An operator reads the partner's statement. One who frees a key first makes sure that no call of it is under way. */
    void resolveOn(PaymentReplica replica) {
        boolean executed = isBooked();
        boolean atRest = !isPending()
                && callers.stream().allMatch(caller -> caller.replica.process().dead())
                && writes.stream().allMatch(write -> now() - write.at > BookingPartner.BOOKS_WITHIN_MILLIS);
        if (route == PaymentRoute.CANCELLED || !mayBeRepeated() || !(executed || atRest)) {
            return;
        }
        note("is resolved on " + replica + " as " + (executed ? "executed" : "not executed"));
        if (executed) {
            replica.resolve(this, true);
        } else {
            writes.forEach(Write::disprove);
            heldForOperatorUntil = Long.MAX_VALUE;
            replica.resolve(this, false).onComplete(ended -> heldForOperatorUntil = now() + 1000);
        }
    }

    /** Redis has lost this key's record, or may have. */
    void exposeToLoss() {
        exposedToLoss = true;
    }

    /** Redis has let {@code replica} act on this key. Release 423a99f does not know the index, so it sees only records. */
    void claimRan(PaymentReplica replica) {
        if (replica.isReleased() && exposedToLoss) {
            forget("a released replica met it after a loss");
        }
    }

    void forget(String why) {
        if (!forgotten) {
            forgotten = true;
            note("is exempt: " + why);
        }
    }

    /** Whether a call on a live replica has yet to end, or the partner is yet to be asked. */
    boolean isPending() {
        return callers.stream().anyMatch(caller -> !caller.replica.process().dead()) || stored().isListedForWork();
    }

    /** Once the faults have ended and all has come to rest. */
    void checkAtRest() {
        // A replica that returns frees its unwritten keys, but cannot undo a cancel.
        boolean hasCause = exposedToLoss
                || calledOnRelease
                || connected.stream().anyMatch(PaymentReplica::hasCrashed)
                || (cancelled && connected.stream().anyMatch(world.knowledge()::wasTakenForDead));
        if (writes.isEmpty() && stored().isUnknownOrCancelled() && !hasCause) {
            violate("was never written, but is " + stored().state());
        }
        if (callers.stream().anyMatch(caller -> !caller.replica.process().dead())) {
            violate("has a call that never ended");
        }

        if (isPending() || (stored().isUnfinished() && !exposedToLoss && !calledOnRelease)) {
            violate("never came to rest: " + stored().state());
        }
    }

    private RecordProbe stored() {
        return new RecordProbe(world, recordId);
    }

    /** {@code owner} is the replica that had the partner's answer; null if a record was replayed. */
    private void toldSuccess(PaymentReplica owner) {
        // Release 423a99f stores a 504 as the final answer, which reads as executed once only the id is left.
        if (writes.stream().noneMatch(Write::isAccepted) && !cancelled && !(writtenByRelease && exposedToLoss)) {
            violate("was not executed, but a caller was told that it was");
        }
        if (!succeeded && route == PaymentRoute.CANCELLED) {
            world.knowledge().add(this, owner, true);
        }
        succeeded = true;
        checkNotBoth();
    }

    private void checkUnsent(Set<String> callIds) {
        if (writes.stream().anyMatch(write -> write.isAccepted() && callIds.contains(write.callId))) {
            violateUnlessForgotten("was executed, but its deferred call ended as not-sent");
        }
    }

    private void checkNotBoth() {
        if (succeeded && cancelled) {
            violateUnlessForgotten("was cancelled, and a caller was told of its success");
        }
    }

    void violateUnlessForgotten(String what) {
        if (!forgotten) {
            violate(what);
        }
    }

    private void violate(String what) {
        world.violate(key + " " + route + " " + what);
    }

    private void note(String what) {
        world.note(key + " " + what);
    }

    private long now() {
        return world.loop().millis();
    }
}
