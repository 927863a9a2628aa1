package dev.sluice.once;

import dev.sluice.call.Answer;
import dev.sluice.call.Call;
import dev.sluice.call.Coordinator;
import dev.sluice.call.Refusal;
import dev.sluice.call.Stage;
import dev.sluice.once.Admission.Claim;
import dev.sluice.once.Admission.Replay;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.util.Set;
import java.util.function.Supplier;

/** Sends a keyed call once it has the claim, and records its end before the caller hears of it. */
final class KeyedStage implements Stage {
    private final Coordinator coordinator;
    private final Desk desk;
    private final KeyReader keys;
    private final Set<Integer> releaseOn;
    private final int maxQueue;
    private final Stage next;

    KeyedStage(Coordinator coordinator, Desk desk, KeyReader keys, Set<Integer> releaseOn, int maxQueue, Stage next) {
        this.coordinator = coordinator;
        this.desk = desk;
        this.keys = keys;
        this.releaseOn = releaseOn;
        this.maxQueue = maxQueue;
        this.next = next;
    }

    @Override
    public Uni<Answer> call(Call call) {
        return Uni.createFrom()
                .item(() -> keys.read(call))
                .chain(key -> key == null ? next.call(call) : admit(call, key));
    }

    private Uni<Answer> admit(Call call, Key key) {
        return Patience.ask(
                        coordinator, call, maxQueue, patience -> desk.claims().admit(key, patience))
                .invoke(desk::count)
                .chain(admission -> admission instanceof Replay replay
                        ? Uni.createFrom().item(Answers.replay(replay.answer()))
                        : send(call, (Claim) admission));
    }

    private Uni<Answer> send(Call call, Claim claim) {
        return Uni.createFrom()
                .deferred(() -> next.call(call.withMessage(keys.forPartner(call.message(), claim.key()))
                        .detached()
                        .needing(() -> claim.mayWrite(call.trace().writes(), coordinator.millis()))))
                .onItemOrFailure()
                .transformToUni((answer, failure) ->
                        failure == null ? answered(call, claim, answer) : failed(call, claim, failure));
    }

    private Uni<Answer> answered(Call call, Claim claim, Answer answer) {
        Claims claims = desk.claims();
        int status = answer.status();
        if (releaseOn.contains(status)) {
            // It speaks for its own attempt only.
            return record(call, () -> call.trace().writes() > 1 ? claims.unknown(claim) : claims.withdraw(claim))
                    .replaceWith(answer);
        }
        if (coordinator.millis() < claim.resendUntil() && (status == 409 || status >= 500)) {
            return record(call, () -> claims.unknown(claim)).replaceWith(answer);
        }
        return Uni.createFrom()
                .<Buffer>emitter(
                        read -> answer.body().readAhead(Answers.LARGEST).onComplete(read::complete, read::fail))
                .onItemOrFailure()
                .transformToUni((held, failure) -> {
                    if (failure != null && answer.body().ended().failed()) {
                        return failed(call, claim, failure);
                    }
                    Buffer body = answer.body().whole();
                    Buffer kept = body == null || body.length() > Answers.LARGEST ? null : Answers.encode(answer, body);
                    return record(call, () -> claims.answered(claim, kept)).replaceWith(answer);
                });
    }

    private Uni<Answer> failed(Call call, Claim claim, Throwable failure) {
        boolean sent = call.trace().writes() > 0 || (failure instanceof Refusal refusal && refusal.maybeSent());
        // Once a claim has lapsed, another call may have taken its key.
        boolean doubtful = sent
                || claim.receipt().resent()
                || !claim.lease().held()
                || desk.claims().mayBeUnrecorded(claim.key());
        Throwable told = doubtful && failure instanceof Refusal refusal ? refusal.unknown() : failure;
        return record(
                        call,
                        () -> sent
                                ? desk.claims().unknown(claim)
                                : desk.claims().withdraw(claim))
                .chain(() -> Uni.createFrom().failure(told));
    }

    private Uni<Void> record(Call call, Supplier<Future<Void>> ending) {
        return coordinator.ask(call.context(), ending);
    }
}
