package dev.sluice.pipeline;

import dev.sluice.core.Answer;
import dev.sluice.core.Refusal;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** What became of one attempt. */
public sealed interface AttemptResult {
    /** Whether any of the call left this process, so that it must count against the partner's limits. */
    boolean written();

    /** The partner has not acted on the call. */
    record NotSent(FailureKind kind, Refusal refusal) implements Failed {
        @Override
        public boolean written() {
            return kind == FailureKind.UNPROCESSED;
        }
    }

    /** The head of the partner's answer has come; its body may still be on the way. */
    record Answered(Answer answer) implements AttemptResult {
        @Override
        public boolean written() {
            return true;
        }

        /** Whether the answer is one that a gateway gives when the service behind it has failed. */
        public boolean isGatewayError() {
            return answer.status() >= 502 && answer.status() <= 504;
        }
    }

    /**
     * The partner may have acted on the call.
     *
     * @param lateAnswer set after a timeout if a permit asked to go on listening; that permit reads or discards its body
     */
    record Unknown(
            FailureKind kind, Refusal refusal, @Nullable Future<Answer> lateAnswer) implements Failed {
        public Unknown(FailureKind kind, Refusal refusal) {
            this(kind, refusal, null);
        }

        @Override
        public boolean written() {
            return true;
        }
    }

    /** Either result that has no answer. */
    sealed interface Failed extends AttemptResult {
        FailureKind kind();

        /** What the caller is told, unless another attempt follows. */
        Refusal refusal();
    }
}
