package dev.sluice.pipeline;

import dev.sluice.core.Clock;
import dev.sluice.core.Message;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.AttemptResult.Answered;
import dev.sluice.pipeline.AttemptResult.NotSent;
import dev.sluice.pipeline.AttemptResult.Unknown;
import dev.sluice.pipeline.PartnerTransport.Exchange;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One try to send a call. It alone decides whether the call was written and when it has ended, and tells the guards.
 *
 * <pre>
 * acquire   each guard in order, under the policy in force; a refusal releases those before it
 * connect
 * confirm   every permit once more; one lapse releases all and starts again
 * write
 * result    not sent, answered or unknown
 * finish    once, when the partner is done with the call
 * </pre>
 */
public final class Attempt {

    /** How often an attempt may start again after the call's {@code max-wait} has passed. */
    static final int LATE_RESTARTS = 3;

    /** Bounds the restarts within a long {@code max-wait}, should a guard give permits that never confirm. */
    private static final int MOST_RESTARTS = 100;

    private static final long NOT_YET = Long.MIN_VALUE;

    private final Clock clock;
    private final AttemptPlan.Source plans;
    private final Consumer<AttemptResult> listener;
    private final List<Permit> permits = new ArrayList<>(4);
    private Call call;
    private long connectingSince = NOT_YET;
    private int restarts;
    private int lateRestarts;

    private Attempt(Clock clock, AttemptPlan.Source plans, Call call, Consumer<AttemptResult> listener) {
        this.clock = clock;
        this.plans = plans;
        this.call = call;
        this.listener = listener;
    }

    /** Starts on the call's context, and gives {@code listener} the result there, once. It must use an answer's body. */
    public static void run(Clock clock, AttemptPlan.Source plans, Call call, Consumer<AttemptResult> listener) {
        new Attempt(clock, plans, call, listener).start();
    }

    private void start() {
        connectingSince = NOT_YET;
        AttemptPlan plan = currentPlan();
        if (plan != null) {
            if (plan.variables() != null) {
                call = call.withMessage(call.message().withVariables(plan.variables()));
            }
            acquire(plan);
        }
    }

    private void acquire(AttemptPlan plan) {
        int next = permits.size();
        int own = call.guards().size();
        if (call.presence().gone()) {
            end(callerLeft());
        } else if (next == own + plan.guards().size()) {
            connect(plan);
        } else {
            Guard guard = next < own ? call.guards().get(next) : plan.guards().get(next - own);
            caught(() -> guard.acquire(call)).onComplete(acquired -> {
                if (acquired.succeeded()) {
                    permits.add(acquired.result());
                    acquire(plan);
                } else {
                    end(refused(acquired.cause()));
                }
            });
        }
    }

    // The call may have waited through a reload, so it goes to the address, and with the secrets, that hold now.
    private void connect(AttemptPlan acquiredUnder) {
        AttemptPlan plan = currentPlan();
        if (plan == null) {
            return;
        }
        if (!plan.accepts(acquiredUnder)) {
            restart();
            return;
        }
        connectingSince = clock.millis();
        caught(() -> plan.transport().connect(call)).onComplete(connected -> {
            if (connected.succeeded()) {
                prepare(plan, connected.result(), 0);
            } else {
                Refusal refusal = Refusal.of(connected.cause(), call.id());
                boolean unreachable = refusal.problem() == Problem.UPSTREAM_UNREACHABLE;
                end(new NotSent(unreachable ? FailureKind.UNREACHABLE : FailureKind.REFUSED, refusal));
            }
        });
    }

    private void prepare(AttemptPlan plan, Exchange exchange, int from) {
        for (int i = from; i < permits.size(); i++) {
            Permit permit = permits.get(i);
            Future<Void> stored =
                    caught(() -> permit.beforeWrite(plan.transport().endpoint()));
            if (!stored.succeeded()) {
                int next = i + 1;
                stored.onComplete(done -> prepare(plan, exchange, next), failure -> {
                    exchange.giveBack();
                    end(refused(failure));
                });
                return;
            }
        }
        confirm(plan, exchange);
    }

    private void confirm(AttemptPlan plan, Exchange exchange) {
        if (call.presence().gone()) {
            exchange.giveBack();
            end(callerLeft());
        } else if (exchange.isOpen() && isStillInForce(plan) && allConfirm()) {
            write(plan, exchange);
        } else {
            exchange.giveBack();
            restart();
        }
    }

    private boolean isStillInForce(AttemptPlan plan) {
        try {
            return plans.current(call.message()).accepts(plan);
        } catch (Refusal routeRemoved) {
            return false;
        }
    }

    // The last permit is the likeliest to have lapsed, and confirming an earlier one may spend it.
    private boolean allConfirm() {
        for (int i = permits.size() - 1; i >= 0; i--) {
            if (!permits.get(i).confirm()) {
                return false;
            }
        }
        return true;
    }

    private void write(AttemptPlan plan, Exchange exchange) {
        boolean outlastsCaller = false;
        long lateAnswerMillis = 0;
        Message request = call.message();
        for (Permit permit : permits) {
            request = permit.decorate(request);
            outlastsCaller |= permit.outlastsCaller();
            lateAnswerMillis = Math.max(lateAnswerMillis, permit.lateAnswerMillis());
        }
        call.presence().onGone(outlastsCaller ? null : exchange::cancel);
        call.trace().writing(clock.millis());
        exchange.write(request, plan.timeoutMillis(), lateAnswerMillis, result -> {
            call.presence().onGone(null);
            if (result instanceof NotSent) {
                call.trace().provenUnprocessed();
            }
            end(result);
        });
    }

    private void restart() {
        NotSent lapsed = new NotSent(
                FailureKind.LAPSED,
                new Refusal(Problem.OVERLOADED, "No connection was ready while the call's slot was valid.", 1000));
        if (++restarts > MOST_RESTARTS || (clock.millis() >= call.waitUntil() && ++lateRestarts > LATE_RESTARTS)) {
            end(lapsed);
        } else {
            announce(lapsed).onComplete(ignored -> {
                finish(lapsed);
                start();
            });
        }
    }

    private void end(AttemptResult result) {
        if (connectingSince != NOT_YET) {
            call.trace().attempted(AttemptTrace.of(connectingSince, clock.millis(), result));
        }
        announce(result).onComplete(ignored -> {
            if (result instanceof Answered answered) {
                answered.answer()
                        .body()
                        .ended()
                        .onComplete(body -> finish(body.succeeded() ? result : cut(body.cause())));
            } else {
                finish(result);
            }
            listener.accept(result);
        });
    }

    /** Tells the permits one after another, since more than one may read the answer's body. */
    private Future<Void> announce(AttemptResult result) {
        Future<Void> told = Permit.DONE;
        for (int i = permits.size() - 1; i >= 0; i--) {
            Permit permit = permits.get(i);
            told = told.isComplete()
                    ? caught(() -> permit.onResult(result))
                    : told.transform(done -> permit.onResult(result));
        }
        return told;
    }

    private void finish(AttemptResult end) {
        while (!permits.isEmpty()) {
            permits.remove(permits.size() - 1).release(end);
        }
    }

    /** Ends the attempt, and gives null, if the policy in force has no route for the call. */
    private @Nullable AttemptPlan currentPlan() {
        try {
            return plans.current(call.message());
        } catch (Refusal routeRemoved) {
            end(refused(routeRemoved));
            return null;
        }
    }

    private Unknown cut(Throwable cause) {
        return new Unknown(FailureKind.BROKEN, Refusal.of(cause, call.id()).unknown());
    }

    private NotSent refused(Throwable cause) {
        Refusal refusal = Refusal.of(cause, call.id());
        return new NotSent(refusal.isCallerLeft() ? FailureKind.CALLER_LEFT : FailureKind.REFUSED, refusal);
    }

    private static NotSent callerLeft() {
        return new NotSent(FailureKind.CALLER_LEFT, Refusal.callerLeft());
    }

    /** A step that throws must not leave the earlier permits held. */
    private static <T> Future<T> caught(Supplier<Future<T>> step) {
        try {
            return step.get();
        } catch (RuntimeException e) {
            return Future.failedFuture(e);
        }
    }
}
