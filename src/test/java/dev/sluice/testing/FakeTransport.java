package dev.sluice.testing;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.FailureKind;
import dev.sluice.pipeline.PartnerTransport;
import dev.sluice.policy.model.Endpoint;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Connections that a test opens, and whose results it gives, by hand. */
public final class FakeTransport implements PartnerTransport {
    /** One reserved connection. */
    public final class FakeExchange implements Exchange {
        public boolean open = true;
        public boolean givenBack;
        public Message request;
        private Consumer<AttemptResult> listener;

        @Override
        public boolean isOpen() {
            return open;
        }

        @Override
        public void giveBack() {
            givenBack = true;
        }

        @Override
        public void write(
                Message written, long timeoutMillis, long lateAnswerMillis, Consumer<AttemptResult> onResult) {
            request = written;
            listener = onResult;
            onWrite.accept(this);
        }

        @Override
        public void cancel() {
            end(new AttemptResult.Unknown(
                    FailureKind.CALLER_LEFT, Refusal.callerLeft().unknown()));
        }

        public void end(AttemptResult result) {
            listener.accept(result);
        }

        public void answer(int status, Body body) {
            end(new AttemptResult.Answered(new Answer(status, null, MultiMap.caseInsensitiveMultiMap(), body)));
        }
    }

    public final List<FakeExchange> exchanges = new ArrayList<>();

    /** Completes when a connection is open. */
    public Supplier<Future<Void>> connecting = Future::succeededFuture;

    public Consumer<FakeExchange> onWrite = exchange -> {};
    public Endpoint endpoint;

    @Override
    public Endpoint endpoint() {
        return endpoint;
    }

    @Override
    public Future<Exchange> connect(Call call) {
        return connecting.get().map(connected -> {
            FakeExchange exchange = new FakeExchange();
            exchanges.add(exchange);
            return exchange;
        });
    }

    public FakeExchange last() {
        return exchanges.get(exchanges.size() - 1);
    }

    public long writes() {
        return exchanges.stream().filter(exchange -> exchange.request != null).count();
    }
}
