package dev.sluice.resilience;

import dev.sluice.core.Answer;
import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Attempt;
import dev.sluice.pipeline.AttemptPlan;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.AttemptResult.Answered;
import dev.sluice.pipeline.AttemptResult.Failed;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.FailureKind;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.Permit;
import io.micrometer.core.instrument.Counter;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.Future;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The attempts of one call whose first has failed. As their guard, it stops one that has become unsafe while it waited. */
final class RetryLoop implements Guard, Permit {
    private static final long FIRST_BACKOFF_MILLIS = 100;
    private static final long LONGEST_BACKOFF_MILLIS = 2000;

    /** An error's body is held while the call is retried, so only a short one can be. */
    private static final int LONGEST_ERROR_BODY = 64 * 1024;

    /** How often a call that the partner provably left unprocessed is sent again, whatever {@code retries} says. */
    private static final int MOST_RESENDS = 8;

    private static final int RESENDS_WITHOUT_BACKOFF = 2;

    /**
     * What the route allows.
     *
     * @param safeUntil until when a call that may have been sent can be written again
     */
    record Terms(int retries, long safeUntil, long maxWaitMillis) {}

    private final Loop timers;
    private final AttemptPlan.Source plans;
    private final Call call;
    private final Terms terms;
    private final Counter counter;
    private final UniEmitter<? super Answer> caller;
    private int retries;
    private int resends;
    private boolean retriedStaleConnection;
    private boolean maybeSent;

    /** What the partner last did. If a retry is then refused, this tells the caller more than that refusal would. */
    private @Nullable AttemptResult latest;

    RetryLoop(
            Loop timers,
            AttemptPlan.Source plans,
            Call call,
            Terms terms,
            Counter counter,
            UniEmitter<? super Answer> caller) {
        this.timers = timers;
        this.plans = plans;
        this.call = call;
        this.terms = terms;
        this.counter = counter;
        this.caller = caller;
    }

    void after(AttemptResult result) {
        maybeSent |= !(result instanceof AttemptResult.NotSent);
        if (result instanceof Answered answered) {
            afterAnswer(answered);
        } else {
            afterFailure((Failed) result);
        }
    }

    @Override
    public Future<Permit> acquire(Call again) {
        return isSafe()
                ? Future.succeededFuture(this)
                : Future.failedFuture(
                        new Refusal(Problem.OVERLOADED, "It became unsafe to send the call again.", 1000));
    }

    @Override
    public boolean confirm() {
        return isSafe();
    }

    private void afterAnswer(Answered result) {
        Answer answer = result.answer();
        if (!result.isGatewayError()
                || answer.headers().contains("Retry-After")
                || retries >= terms.retries
                || !isSafe()) {
            conclude(result);
            return;
        }
        answer.body().readAhead(LONGEST_ERROR_BODY).onComplete(read -> {
            if (answer.body().whole() == null) {
                conclude(result);
            } else {
                retry(result, backoff(retries));
            }
        });
    }

    private void afterFailure(Failed result) {
        FailureKind kind = result.kind();
        boolean byPartner = kind.isPartnerFault() || result.written();
        if (!byPartner || !isSafe()) {
            conclude(byPartner || latest == null ? result : latest);
        } else if (kind == FailureKind.UNPROCESSED && resends < MOST_RESENDS) {
            long delayMillis = resends < RESENDS_WITHOUT_BACKOFF ? 0 : backoff(resends - RESENDS_WITHOUT_BACKOFF);
            resends++;
            attemptIn(delayMillis, latest == null ? result : latest);
        } else if (kind == FailureKind.STALE_CONNECTION && !retriedStaleConnection) {
            retriedStaleConnection = true;
            retry(result, 0);
        } else if (retries < terms.retries) {
            retry(result, backoff(retries));
        } else {
            conclude(result);
        }
    }

    private void retry(AttemptResult failed, long delayMillis) {
        latest = failed;
        retries++;
        attemptIn(delayMillis, failed);
    }

    private void attemptIn(long delayMillis, AttemptResult otherwise) {
        timers.schedule(
                delayMillis,
                () -> call.context().runOnContext(ignored -> {
                    if (!isSafe()) {
                        conclude(otherwise);
                        return;
                    }
                    counter.increment();
                    // Time at the partner is not queueing, so the call may still wait for what is left of its max-wait.
                    long waitUntil = timers.millis()
                            + Math.max(0, terms.maxWaitMillis - call.trace().waitedMillis());
                    Attempt.run(timers, plans, call.withWaitUntil(waitUntil).guardedBy(this), this::after);
                }));
    }

    private void conclude(AttemptResult result) {
        if (result instanceof Answered answered) {
            caller.complete(answered.answer());
        } else {
            Refusal refusal = ((Failed) result).refusal();
            caller.fail(maybeSent ? refusal.unknown() : refusal);
        }
    }

    private boolean isSafe() {
        return !call.presence().gone() && (!maybeSent || timers.millis() < terms.safeUntil);
    }

    private static long backoff(int earlier) {
        long most = Math.min(LONGEST_BACKOFF_MILLIS, FIRST_BACKOFF_MILLIS << Math.min(earlier, 8));
        return ThreadLocalRandom.current().nextLong(most / 4, most);
    }
}
