package dev.sluice.once;

import dev.sluice.call.Answer;
import dev.sluice.call.Body;
import dev.sluice.call.Call;
import dev.sluice.call.Coordinator;
import dev.sluice.call.Stage;
import dev.sluice.policy.Template;
import dev.sluice.redis.Lease;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;

/** Holds a route's lock from before a call queues for a slot until the partner has sent its last byte. */
final class LockStage implements Stage {
    /** An answer up to this size is read first, so that the lock is free when the caller has it, or has left. */
    private static final int SHORT_ANSWER = 64 * 1024;

    private final Coordinator coordinator;
    private final Locks locks;
    private final Template name;
    private final long timeoutMillis;
    private final int maxQueue;
    private final Stage next;

    LockStage(Coordinator coordinator, Locks locks, Template name, long timeoutMillis, int maxQueue, Stage next) {
        this.coordinator = coordinator;
        this.locks = locks;
        this.name = name;
        this.timeoutMillis = timeoutMillis;
        this.maxQueue = maxQueue;
        this.next = next;
    }

    @Override
    public Uni<Answer> call(Call call) {
        String filled = name.fill(call.message().variables());
        return Patience.ask(coordinator, call, maxQueue, patience -> locks.take(filled, timeoutMillis, patience))
                .chain(lease -> Uni.createFrom()
                        .deferred(() -> next.call(call.detached().needing(() -> lease.heldFor(timeoutMillis))))
                        .onFailure()
                        .call(() -> release(call, lease, call.trace().writes() > 0))
                        .call(answer -> releaseAtEnd(call, lease, answer)));
    }

    private Uni<Void> releaseAtEnd(Call call, Lease lease, Answer answer) {
        Body body = answer.body();
        // An error, such as "in flight", says nothing of an earlier attempt.
        boolean earlierMayRun = call.trace().writes() > 1 && answer.status() >= 400;
        return Uni.createFrom()
                .<Void>emitter(read -> body.readAhead(SHORT_ANSWER).onComplete(ignored -> read.complete(null)))
                .chain(() -> {
                    Future<Void> ended = body.ended();
                    if (ended.isComplete()) {
                        Uni<Void> released = release(call, lease, earlierMayRun || ended.failed());
                        return ended.succeeded()
                                ? released
                                : released.chain(() -> Uni.createFrom().failure(ended.cause()));
                    }
                    ended.onComplete(end -> coordinator.execute(
                            () -> locks.release(lease, earlierMayRun || end.failed() ? timeoutMillis : 0)));
                    return Uni.createFrom().voidItem();
                });
    }

    private Uni<Void> release(Call call, Lease lease, boolean mayStillRun) {
        return coordinator.ask(call.context(), () -> locks.release(lease, mayStillRun ? timeoutMillis : 0));
    }
}
