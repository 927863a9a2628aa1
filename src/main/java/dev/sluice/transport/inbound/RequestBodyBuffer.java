package dev.sluice.transport.inbound;

import dev.sluice.core.BufferBudget;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.transport.netty.NettyBuffers;
import io.netty.buffer.ByteBuf;
import io.vertx.core.buffer.Buffer;
import org.jspecify.annotations.Nullable;

/** A request's body, gathered in memory so that it can be fingerprinted, read by selectors and sent again. */
final class RequestBodyBuffer {
    private final BufferBudget budget;
    private final long max;
    private @Nullable Buffer bytes;
    private long announced;
    private long charged;

    RequestBodyBuffer(BufferBudget budget, long max) {
        this.budget = budget;
        this.max = max;
    }

    /**
     * Refuses a declared length that cannot fit. Only bytes that arrive are charged, so declaring reserves no memory.
     */
    @Nullable
    Refusal announce(long length) {
        if (length > max) {
            return tooLarge();
        }
        announced = length;
        return length > budget.free() ? BufferBudget.exhausted() : null;
    }

    @Nullable
    Refusal add(ByteBuf piece) {
        int length = piece.readableBytes();
        if (charged + length > max) {
            return tooLarge();
        }
        if (!budget.take(length)) {
            return BufferBudget.exhausted();
        }
        charged += length;
        if (bytes != null) {
            NettyBuffers.grow(bytes, length, announced > 0 ? announced : max);
        }
        bytes = NettyBuffers.append(bytes, piece);
        return null;
    }

    @Nullable
    Buffer bytes() {
        return bytes;
    }

    void release() {
        budget.give(charged);
        charged = 0;
        bytes = null;
    }

    private Refusal tooLarge() {
        return new Refusal(
                Problem.BODY_TOO_LARGE, "The body is larger than this upstream's max-body of " + max + " bytes.");
    }
}
