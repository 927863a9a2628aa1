package dev.sluice.idempotency.lock;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.Futures;
import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.queue.WaitBudget;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.Permit;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.select.Template;
import dev.sluice.redis.lease.Lease;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;

/** Holds a route's lock from before a call queues for a slot until the partner is done with the call's last attempt. */
public final class LockStage implements Stage {
    /** An answer up to this size is read first, so that the lock is free when the caller has it, or has left. */
    private static final int SHORT_ANSWER = 64 * 1024;

    private final Loop coordinator;
    private final UpstreamLocks locks;
    private final Template name;
    private final long timeoutMillis;
    private final int maxQueue;
    private final Stage next;

    public LockStage(
            Loop coordinator, UpstreamLocks locks, Template name, long timeoutMillis, int maxQueue, Stage next) {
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
        return WaitBudget.ask(coordinator, call, maxQueue, budget -> locks.take(filled, timeoutMillis, budget))
                .chain(lease -> {
                    HeldLock lock = new HeldLock(call, lease);
                    return Uni.createFrom()
                            .deferred(() -> next.call(call.detached().guardedBy(lock)))
                            .onFailure()
                            .call(() -> Futures.toUni(lock.unlock()))
                            .call(answer -> Futures.toUni(lock.unlockAfter(answer)));
                });
    }

    /** The lock as the guard of each of its call's attempts. */
    private final class HeldLock implements Guard, Permit {
        private final Call call;
        private final Lease lease;
        private boolean partnerMayBeBusy;

        HeldLock(Call call, Lease lease) {
            this.call = call;
            this.lease = lease;
        }

        @Override
        public Future<Permit> acquire(Call attempt) {
            return confirm()
                    ? Future.succeededFuture(this)
                    : Future.failedFuture(new Refusal(
                            Problem.STATE_UNAVAILABLE,
                            "This route's one-at-a-time lock could not be renewed in time.",
                            1000));
        }

        @Override
        public boolean confirm() {
            return lease.heldFor(timeoutMillis);
        }

        @Override
        public void release(AttemptResult end) {
            if (end instanceof AttemptResult.Answered answered) {
                // An error, such as "in flight", says nothing of an earlier attempt.
                partnerMayBeBusy =
                        call.trace().writes() > 1 && answered.answer().status() >= 400;
            } else {
                partnerMayBeBusy |= end instanceof AttemptResult.Unknown;
            }
        }

        /** Completes when the answer can go to the caller, and fails if a short one was cut. */
        Future<Void> unlockAfter(Answer answer) {
            Body body = answer.body();
            Future<?> start = answer.isEventStream() ? DONE : body.readAhead(SHORT_ANSWER);
            return start.transform(read -> {
                if (body.ended().isComplete()) {
                    return unlock().compose(unlocked -> body.ended());
                }
                body.ended().onComplete(ended -> unlock());
                return DONE;
            });
        }

        /** A call that may still be running at the partner keeps the lock for one more timeout. */
        Future<Void> unlock() {
            long delayMillis = partnerMayBeBusy ? timeoutMillis : 0;
            return coordinator.call(call.context(), () -> locks.release(lease, delayMillis));
        }
    }
}
