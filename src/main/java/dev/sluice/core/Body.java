package dev.sluice.core;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.streams.WriteStream;
import org.jspecify.annotations.Nullable;

/** An answer's body, used on the call's context. Whoever holds it last pipes or discards it. */
public interface Body {

    static Body of(Buffer bytes) {
        return new WholeBody(bytes);
    }

    /** All of the body if it is in memory, else null. */
    @Nullable
    Buffer whole();

    /**
     * Reads until the body ends or more than {@code max} bytes are held, and gives what is held. Nothing is consumed:
     * the body can still be piped, and {@link #whole} is set if it ended. Fails with a {@link Refusal} if it is cut,
     * stalls or finds no memory.
     */
    Future<Buffer> readAhead(int max);

    /** Writes the body with back-pressure, without ending {@code sink}. Fails if it is cut or stalls. */
    Future<Void> pipeTo(WriteStream<Buffer> sink);

    /** Drops the rest, which ends the exchange with the partner. */
    void discard();

    /** Succeeds when the partner has sent the last byte; fails if the body was cut, stalled or discarded before. */
    Future<Void> ended();
}
