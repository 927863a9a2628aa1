package dev.sluice.pipeline;

import dev.sluice.core.Message;
import dev.sluice.policy.model.Endpoint;
import io.vertx.core.Future;
import java.util.function.Consumer;

/** The connections to one partner, as an {@link Attempt} uses them. Every result comes on the call's context. */
public interface PartnerTransport {
    Endpoint endpoint();

    /** Reserves a connection, or an HTTP/2 stream. Fails with a {@link dev.sluice.core.Refusal}. */
    Future<Exchange> connect(Call call);

    /** A reserved connection, which is either written to or given back. */
    interface Exchange {
        /** False once the partner has closed it. */
        boolean isOpen();

        void giveBack();

        /**
         * Writes the request, and reports its result once.
         *
         * @param lateAnswerMillis for how long to go on listening after the timeout
         */
        void write(Message request, long timeoutMillis, long lateAnswerMillis, Consumer<AttemptResult> listener);

        /** Stops waiting for the answer, because nobody needs it any more. */
        void cancel();
    }
}
