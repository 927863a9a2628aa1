package dev.sluice.pipeline;

import dev.sluice.core.Message;
import dev.sluice.policy.model.Endpoint;
import io.vertx.core.Future;

/** A guard's consent to one attempt. Only the {@link Attempt} calls these methods, in this order, on the call's context. */
public interface Permit {
    /** The permit of a guard that has nothing to do for this call. */
    Future<Permit> NOT_NEEDED = Future.succeededFuture(new Permit() {});

    Future<Void> DONE = Future.succeededFuture();

    /**
     * Stores what must be known before the partner can see the call. Called with the connection open. Failing with a
     * {@link dev.sluice.core.Refusal} ends the attempt unsent.
     *
     * @param endpoint the address and the injected headers with which the call is about to be written
     */
    default Future<Void> beforeWrite(Endpoint endpoint) {
        return DONE;
    }

    /** Asked right before the first byte. On false, all permits are released and the attempt starts again. */
    default boolean confirm() {
        return true;
    }

    /** Adds to the request what is known only once every permit is confirmed, such as a token. */
    default Message decorate(Message request) {
        return request;
    }

    /** Whether a written call must be followed to its answer or its timeout even if its caller has left. */
    default boolean outlastsCaller() {
        return false;
    }

    /** For how many milliseconds after a timeout this permit still has use for the answer. */
    default long lateAnswerMillis() {
        return 0;
    }

    /** Told once, as soon as the result is known. The caller gets the result when the returned future has completed. */
    default Future<Void> onResult(AttemptResult result) {
        return DONE;
    }

    /**
     * Called exactly once, when the partner is done with the call.
     *
     * @param end the result, or {@link AttemptResult.Unknown} if the answer's body was not read to its end
     */
    default void release(AttemptResult end) {}
}
