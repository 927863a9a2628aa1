package dev.sluice.idempotency.simulation;

import dev.sluice.core.Answer;
import dev.sluice.core.Loop;
import dev.sluice.core.Message;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.FailureKind;
import dev.sluice.pipeline.PartnerTransport;
import dev.sluice.policy.model.Endpoint;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.Consumer;

/** One replica's connections to the partner. They time out, listen for late answers, and now and then close unused. */
final class PartnerConnections implements PartnerTransport {
    private final PaymentWorld world;
    private final PaymentReplica replica;

    PartnerConnections(PaymentWorld world, PaymentReplica replica) {
        this.world = world;
        this.replica = replica;
    }

    @Override
    public Endpoint endpoint() {
        return CurrentKeys.UPSTREAM.endpoint();
    }

    @Override
    public Future<Exchange> connect(Call call) {
        world.order(call.message()).connectedBy(replica);
        return Future.succeededFuture(new Connection(call));
    }

    private final class Connection implements Exchange {
        private final Call call;

        Connection(Call call) {
            this.call = call;
        }

        @Override
        public boolean isOpen() {
            return world.isCalm() || world.random().nextInt(16) > 0;
        }

        @Override
        public void giveBack() {}

        @Override
        public void cancel() {
            throw new AssertionError("No simulated caller leaves.");
        }

        @Override
        public void write(
                Message request, long timeoutMillis, long lateAnswerMillis, Consumer<AttemptResult> listener) {
            Loop process = replica.process();
            Promise<AttemptResult> result = Promise.promise();
            Promise<Answer> late = Promise.promise();
            result.future().onSuccess(listener::accept);
            process.schedule(
                    timeoutMillis,
                    () -> result.tryComplete(new AttemptResult.Unknown(
                            FailureKind.TIMEOUT,
                            new Refusal(Problem.UPSTREAM_TIMEOUT, ""),
                            lateAnswerMillis > 0 ? late.future() : null)));
            process.schedule(timeoutMillis + lateAnswerMillis, () -> late.tryFail("no answer"));
            world.partner()
                    .receive(
                            replica,
                            call,
                            (delayMillis, reply) -> process.schedule(delayMillis, () -> {
                                if (!result.tryComplete(reply) && reply instanceof AttemptResult.Answered answered) {
                                    late.tryComplete(answered.answer());
                                }
                            }));
        }
    }
}
