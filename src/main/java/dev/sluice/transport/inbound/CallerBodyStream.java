package dev.sluice.transport.inbound;

import dev.sluice.core.Refusal;
import dev.sluice.transport.netty.NettyBuffers;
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
 * Writes a body to the caller. A large buffer goes out in slices as the caller reads them, because a channel
 * copies all that it is given, and many slow callers may share one cached body.
 */
final class CallerBodyStream implements WriteStream<Buffer> {
    static final int SLICE = 64 * 1024;

    private record PendingWrite(Buffer bytes, Promise<Void> written) {}

    private final CallerConnection connection;
    private final Deque<PendingWrite> pending = new ArrayDeque<>();
    private int offset;
    private boolean flushing;
    private @Nullable Handler<Void> drainHandler;

    CallerBodyStream(CallerConnection connection) {
        this.connection = connection;
    }

    @Override
    public Future<Void> write(Buffer bytes) {
        Promise<Void> written = Promise.promise();
        pending.add(new PendingWrite(bytes, written));
        if (connection.isOpen()) {
            flush();
        } else {
            close();
        }
        return written.future();
    }

    /** Succeeds once the channel has all that was written. */
    @Override
    public Future<Void> end() {
        return write(Buffer.buffer(0));
    }

    @Override
    public boolean writeQueueFull() {
        return !pending.isEmpty() || !connection.isWritable();
    }

    @Override
    public WriteStream<Buffer> drainHandler(@Nullable Handler<Void> handler) {
        drainHandler = handler;
        return this;
    }

    void onWritable() {
        flush();
        if (drainHandler != null && !writeQueueFull()) {
            drainHandler.handle(null);
        }
    }

    void close() {
        while (!pending.isEmpty()) {
            pending.remove().written().fail(Refusal.callerLeft());
        }
    }

    private void flush() {
        if (flushing) {
            return;
        }
        flushing = true;
        while (!pending.isEmpty() && connection.isWritable()) {
            PendingWrite first = pending.element();
            int length = Math.min(SLICE, first.bytes().length() - offset);
            if (length > 0) {
                offset += length;
                connection.write(
                        new DefaultHttpContent(NettyBuffers.view(first.bytes()).slice(offset - length, length)));
            } else {
                offset = 0;
                pending.remove().written().complete();
            }
        }
        flushing = false;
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

    /** Ignored: the channel's write buffer water marks decide when the queue is full. */
    @Override
    public WriteStream<Buffer> setWriteQueueMaxSize(int size) {
        return this;
    }
}
