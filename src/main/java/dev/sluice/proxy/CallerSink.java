package dev.sluice.proxy;

import dev.sluice.call.Refusal;
import dev.sluice.upstream.Wire;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.streams.WriteStream;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Takes a body's bytes to the caller. A large buffer goes out in slices as the caller reads them, because a channel
 * copies all that it is given, and many slow callers may share one cached body.
 */
final class CallerSink implements WriteStream<Buffer> {
    static final int SLICE = 64 * 1024;

    private record Pending(Buffer bytes, Promise<Void> taken) {}

    private final CallerConnection connection;
    private final Deque<Pending> pending = new ArrayDeque<>();
    private int offset;
    private boolean pumping;
    private @Nullable Handler<Void> drained;

    CallerSink(CallerConnection connection) {
        this.connection = connection;
    }

    @Override
    public Future<Void> write(Buffer bytes) {
        Promise<Void> taken = Promise.promise();
        pending.add(new Pending(bytes, taken));
        if (connection.open()) {
            pump();
        } else {
            close();
        }
        return taken.future();
    }

    /** Succeeds once the channel has all that was written. */
    @Override
    public Future<Void> end() {
        return write(Buffer.buffer(0));
    }

    @Override
    public boolean writeQueueFull() {
        return !pending.isEmpty() || !connection.writable();
    }

    @Override
    public WriteStream<Buffer> drainHandler(@Nullable Handler<Void> handler) {
        drained = handler;
        return this;
    }

    void writable() {
        pump();
        if (drained != null && !writeQueueFull()) {
            drained.handle(null);
        }
    }

    void close() {
        while (!pending.isEmpty()) {
            pending.remove().taken().fail(Refusal.callerLeft());
        }
    }

    private void pump() {
        if (pumping) {
            return;
        }
        pumping = true;
        while (!pending.isEmpty() && connection.writable()) {
            Pending first = pending.element();
            int length = Math.min(SLICE, first.bytes().length() - offset);
            if (length > 0) {
                offset += length;
                connection.write(new DefaultHttpContent(Wire.view(first.bytes()).slice(offset - length, length)));
            } else {
                offset = 0;
                pending.remove().taken().complete();
            }
        }
        pumping = false;
    }

    @Override
    public void write(Buffer bytes, Handler<AsyncResult<Void>> handler) {
        write(bytes).onComplete(handler);
    }

    @Override
    public void end(Handler<AsyncResult<Void>> handler) {
        end().onComplete(handler);
    }

    /** A failure reaches whoever wrote, through the write's future. */
    @Override
    public WriteStream<Buffer> exceptionHandler(@Nullable Handler<Throwable> handler) {
        return this;
    }

    /** The channel's own water marks hold. */
    @Override
    public WriteStream<Buffer> setWriteQueueMaxSize(int size) {
        return this;
    }
}
