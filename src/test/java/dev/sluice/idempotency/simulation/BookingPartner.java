package dev.sluice.idempotency.simulation;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.FailureKind;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import java.util.SplittableRandom;

/** A partner that books late, loses answers, fails, throttles, dedupes, and answers asks and cancels. */
final class BookingPartner {
    /** The latest that a payment shows in an ask, which the policy's {@code not-executed-after} allows for. */
    static final long BOOKS_WITHIN_MILLIS = PaymentRoute.NOT_EXECUTED_AFTER_MILLIS - 1;

    /** The way back to a replica. */
    @FunctionalInterface
    interface Reply {
        void after(long millis, AttemptResult result);
    }

    private final PaymentWorld world;
    private final SplittableRandom random;

    BookingPartner(PaymentWorld world) {
        this.world = world;
        random = world.random();
    }

    void receive(PaymentReplica sender, Call call, Reply reply) {
        Order order = world.order(call.message());
        String path = call.message().path();
        if (path.startsWith("/orders/")) {
            answerAsk(order, reply);
        } else if (path.startsWith("/cancel/")) {
            cancel(order, sender, reply);
        } else {
            pay(order, sender, call, reply);
        }
    }

    private void pay(Order order, PaymentReplica sender, Call call, Reply reply) {
        if (happens(16)) {
            reply.after(
                    soon(),
                    new AttemptResult.NotSent(FailureKind.UNPROCESSED, new Refusal(Problem.UPSTREAM_UNREACHABLE, "")));
            return;
        }
        Order.Write write = order.written(sender, call);
        if (order.isKnownToPartner()) {
            write.accept(0);
            answerOrLose(order.isBooked() ? answer(200, "{}") : answer(409, "{}"), reply);
        } else if (happens(10)) {
            write.disprove();
            answerOrLose(answer(429, "{}"), reply);
        } else if (happens(5)) {
            fail(reply);
        } else if (happens(5)) {
            write.accept(random.nextLong(BOOKS_WITHIN_MILLIS));
            fail(reply);
        } else {
            write.accept(0);
            answerOrLose(answer(200, "{}"), (millis, result) -> {
                if (result instanceof AttemptResult.Answered answered
                        && answered.answer().status() == 200) {
                    order.answerWithSuccess();
                }
                reply.after(millis, result);
            });
        }
    }

    private void answerAsk(Order order, Reply reply) {
        if (happens(5)) {
            fail(reply);
        } else if (order.isBooked()) {
            answerOrLose(answer(200, "{\"status\":\"DONE\"}"), reply);
        } else {
            order.foundUnpaid();
            answerOrLose(answer(404, "{\"code\":\"NOT_FOUND\"}"), reply);
        }
    }

    private void cancel(Order order, PaymentReplica sender, Reply reply) {
        if (happens(5)) {
            fail(reply);
        } else {
            order.cancelledBy(sender);
            answerOrLose(answer(200, "{}"), reply);
        }
    }

    private void answerOrLose(AttemptResult answer, Reply reply) {
        if (happens(6)) {
            fail(reply);
        } else {
            reply.after(happens(3) ? random.nextLong(2 * PaymentRoute.TIMEOUT_MILLIS) : soon(), answer);
        }
    }

    /** Gives a gateway's error, breaks the connection, or says nothing. */
    private void fail(Reply reply) {
        int how = random.nextInt(3);
        if (how == 0) {
            reply.after(soon(), answer(504, ""));
        } else if (how == 1) {
            reply.after(soon(), new AttemptResult.Unknown(FailureKind.BROKEN, new Refusal(Problem.UPSTREAM_BROKE, "")));
        }
    }

    private boolean happens(int oneIn) {
        return !world.isCalm() && random.nextInt(oneIn) == 0;
    }

    private long soon() {
        return 1 + random.nextLong(100);
    }

    private static AttemptResult answer(int status, String json) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap().set("Content-Type", "application/json");
        return new AttemptResult.Answered(new Answer(status, null, headers, Body.of(Buffer.buffer(json))));
    }
}
