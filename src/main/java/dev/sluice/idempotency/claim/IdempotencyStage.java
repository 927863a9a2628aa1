package dev.sluice.idempotency.claim;

import dev.sluice.core.Answer;
import dev.sluice.core.BufferBudget;
import dev.sluice.core.Futures;
import dev.sluice.core.Loop;
import dev.sluice.idempotency.queue.WaitBudget;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Stage;
import io.smallrye.mutiny.Uni;

/** Replays a key's answer, or sends its call once it has the claim. */
public final class IdempotencyStage implements Stage {
    private final Loop coordinator;
    private final KeyClaims claims;
    private final KeyReader keys;
    private final AnswerJudge judge;
    private final long lateAnswerMillis;
    private final int maxQueue;
    private final BufferBudget buffers;
    private final Stage unkeyed;
    private final Stage next;

    /** {@code unkeyed} takes the calls that have no key. */
    public IdempotencyStage(
            Loop coordinator,
            KeyClaims claims,
            KeyReader keys,
            int maxQueue,
            BufferBudget buffers,
            Stage unkeyed,
            Stage next) {
        this.coordinator = coordinator;
        this.claims = claims;
        this.keys = keys;
        this.judge = new AnswerJudge(keys.rules());
        this.lateAnswerMillis = keys.rules().lateAnswer().toMillis();
        this.maxQueue = maxQueue;
        this.buffers = buffers;
        this.unkeyed = unkeyed;
        this.next = next;
    }

    @Override
    public Uni<Answer> call(Call call) {
        return Uni.createFrom()
                .item(() -> keys.read(call))
                .chain(request -> request == null ? unkeyed.call(call) : admit(call, request));
    }

    private Uni<Answer> admit(Call call, KeyedRequest request) {
        return WaitBudget.ask(coordinator, call, maxQueue, budget -> claims.admit(request, budget))
                .chain(result -> result instanceof ClaimResult.Replay replay
                        ? Uni.createFrom().item(replay.answer())
                        : send(call.withMessage(request.forPartner()).detached(), (KeyClaim) result));
    }

    /** Sends a call that holds its key, and records how it ends. */
    public Uni<Answer> send(Call call, KeyClaim claim) {
        ClaimedCall claimed = new ClaimedCall(coordinator, call, claim, judge, lateAnswerMillis, buffers);
        return Uni.createFrom()
                .deferred(() -> next.call(call.guardedBy(claimed)))
                .onItemOrFailure()
                .transformToUni((answer, failure) ->
                        Futures.toUni(failure == null ? claimed.answered(answer) : claimed.failed(failure)));
    }
}
