package dev.sluice.once;

import dev.sluice.call.Clock;
import dev.sluice.call.Loop;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.once.Admission.Claim;
import dev.sluice.once.Admission.Replay;
import dev.sluice.once.Receipt.State;
import dev.sluice.redis.Lease;
import dev.sluice.redis.Unsettled;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decides which of one upstream's keyed calls are sent, and records how they end. On the coordinator only. */
final class Claims {
    private final Clock clock;
    private final ReceiptStore store;
    private final Journal journal;
    private final Settling settling;
    private final Lines<Admission> lines;
    private final Consumer<Receipt> onUnknown;
    private final Set<Lease> running = new HashSet<>();

    Claims(Loop loop, ReceiptStore store, Journal journal, Settling settling, Consumer<Receipt> onUnknown) {
        this.clock = loop;
        this.store = store;
        this.journal = journal;
        this.settling = settling;
        this.lines = new Lines<>(loop, Replay.class::isInstance);
        this.onUnknown = onUnknown;
    }

    /** Fails with a {@link Refusal}. Every claim that it gives must be ended. */
    Future<Admission> admit(Key key, Patience patience) {
        return lines.await(line(key), patience, () -> attempt(key))
                .map(admission -> admission.orElseThrow(
                        () -> new Refusal(Problem.IN_PROGRESS, "A call with this key is still under way.", 1000)));
    }

    /** Ends a claim whose call the partner has not acted on. */
    Future<Void> withdraw(Claim claim) {
        if (claim.unrecorded()) {
            journal.doubt(claim.key(), claim.lease());
            return Future.succeededFuture();
        }
        return end(claim, claim.receipt().withdrawn());
    }

    /** Ends a claim whose call may have been sent, and has no answer to keep. */
    Future<Void> unknown(Claim claim) {
        Receipt receipt =
                claim.receipt().as(State.UNKNOWN, clock.millis() + claim.key().unknownMillis());
        return end(claim, receipt).andThen(ignored -> onUnknown.accept(receipt));
    }

    /** Ends a claim whose call was answered; {@code answer} is null if that cannot be kept. */
    Future<Void> answered(Claim claim, @Nullable Buffer answer) {
        long expiry = clock.millis() + claim.key().keepMillis();
        return end(
                claim,
                answer == null
                        ? claim.receipt().as(State.EXECUTED, expiry)
                        : claim.receipt().as(State.ANSWERED, answer, expiry));
    }

    /** Whether some replica may have forwarded this key without recording it. Any thread may ask. */
    boolean mayBeUnrecorded(Key key) {
        return key.windowMillis() > 0 && store.missedWithin(key.upstream(), key.windowMillis());
    }

    int waiting() {
        return lines.waiting();
    }

    Future<Void> restoreLeases() {
        return Future.all(running.stream().map(Lease::restore).toList()).mapEmpty();
    }

    private Future<Void> end(Claim claim, Receipt receipt) {
        running.remove(claim.lease());
        claim.lease().abandon();
        return journal.write(receipt).andThen(ignored -> lines.wake(line(claim.key())));
    }

    /** Only calls that are due the same answer share a line. */
    private static String line(Key key) {
        return key.id() + key.match();
    }

    /** Gives nothing while another call with the key is under way. */
    private Future<Optional<Admission>> attempt(Key key) {
        Lease lease = store.lease(key);
        long askedAt = clock.millis();
        return settling.persist(key.upstream(), () -> store.claim(key, lease))
                .compose(
                        found -> Future.succeededFuture(
                                found.owner().equals(lease.owner())
                                        ? Optional.of(begin(key, found, lease, askedAt))
                                        : judge(key, found)),
                        failure -> failure instanceof Refusal
                                ? Future.failedFuture(failure)
                                : Future.succeededFuture(withoutRedis(key, lease, failure)));
    }

    private Claim begin(Key key, Receipt receipt, Lease lease, long askedAt) {
        lease.keep(true);
        running.add(lease);
        journal.remember(receipt);
        return new Claim(key, receipt, lease, askedAt + receipt.resendUntil(key.windowMillis()) - receipt.stamp());
    }

    private Optional<Admission> withoutRedis(Key key, Lease lease, Throwable failure) {
        long now = clock.epochMillis();
        Receipt known = journal.recall(key.id());
        boolean free = known == null || known.state() == State.FREE;
        long resendUntil = known == null || free ? now + key.windowMillis() : known.resendUntil(key.windowMillis());
        if (key.windowMillis() > 0
                && now < resendUntil
                && (known == null
                        || free
                        || (key.matches(known) && !known.state().after(State.UNKNOWN)))) {
            // Under the same owner, its record ends the claim if Redis has made that after all.
            Receipt receipt = key.first(lease.owner(), Receipt.UNCLAIMED, now, clock.millis());
            return Optional.of(new Claim(key, receipt, lease, clock.millis() + resendUntil - now));
        }
        if (!(failure instanceof Unsettled)) {
            journal.doubt(key, lease);
        }
        if (key.windowMillis() > 0 && known != null && known.state() != State.RUNNING && !free) {
            return judge(key, known);
        }
        throw new Refusal(
                        Problem.STATE_UNAVAILABLE,
                        "This call was not sent, because its key's record in Redis cannot be reached.",
                        1000)
                .unknown();
    }

    private static Optional<Admission> judge(Key key, Receipt found) {
        if (!key.matches(found)) {
            throw new Refusal(
                    Problem.KEY_REUSED,
                    "This key was first used with another method, target, body, caller or credential.");
        }
        return switch (found.state()) {
            case RUNNING, FREE -> Optional.empty();
            case ANSWERED -> Optional.of(new Replay(found.answer()));
            case EXECUTED ->
                throw new Refusal(
                        Problem.ALREADY_EXECUTED, "The partner has acted on this key, and its answer is not kept.");
            case UNKNOWN ->
                throw new Refusal(
                        Problem.OUTCOME_UNKNOWN,
                        "A call with this key may have been sent, and has no answer. Its id among the unknown outcomes is "
                                + found.id() + ".");
        };
    }
}
