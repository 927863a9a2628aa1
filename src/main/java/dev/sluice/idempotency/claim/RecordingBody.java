package dev.sluice.idempotency.claim;

import dev.sluice.core.Body;
import dev.sluice.core.BufferBudget;
import dev.sluice.idempotency.record.StoredAnswers;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.streams.WriteStream;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Passes a body on as it comes and keeps a copy. If the caller leaves, it goes on reading for as long as the copy can be
 * kept, so that a repeat still gets the answer.
 */
final class RecordingBody implements Body, WriteStream<Buffer> {
    /** Is told once: of the whole body, of null as soon as that is too long to keep, or of why it was cut. */
    @FunctionalInterface
    interface Recorder {
        Future<Void> record(AsyncResult<@Nullable Buffer> copy);
    }

    private final Body source;
    private final BufferBudget budget;
    private final Recorder recorder;
    private @Nullable Buffer copy = Buffer.buffer();
    private @Nullable WriteStream<Buffer> caller;
    private @Nullable Future<Void> piped;
    private Future<Void> recorded = Future.succeededFuture();
    private Handler<Void> drained = ignored -> {};

    RecordingBody(Body source, BufferBudget budget, Recorder recorder) {
        this.source = source;
        this.budget = budget;
        this.recorder = recorder;
    }

    @Override
    public @Nullable Buffer whole() {
        return null;
    }

    @Override
    public Future<Buffer> readAhead(int max) {
        return source.readAhead(max);
    }

    @Override
    public Future<Void> pipeTo(WriteStream<Buffer> sink) {
        caller = sink.drainHandler(ignored -> drained.handle(null));
        return pipe();
    }

    @Override
    public void discard() {
        caller = null;
        if (copy == null) {
            source.discard();
        } else {
            pipe();
            drained.handle(null);
        }
    }

    @Override
    public Future<Void> ended() {
        return source.ended();
    }

    @Override
    public Future<Void> write(Buffer piece) {
        if (copy != null && copy.length() + piece.length() <= StoredAnswers.LARGEST && budget.take(piece.length())) {
            copy.appendBuffer(piece);
        } else {
            record(Future.succeededFuture());
            if (caller == null) {
                source.discard();
            }
        }
        return caller == null ? Future.succeededFuture() : caller.write(piece).otherwiseEmpty();
    }

    @Override
    public void write(Buffer piece, Handler<AsyncResult<Void>> handler) {
        write(piece).onComplete(handler);
    }

    @Override
    public boolean writeQueueFull() {
        return caller != null && caller.writeQueueFull();
    }

    @Override
    public WriteStream<Buffer> drainHandler(@Nullable Handler<Void> handler) {
        drained = Objects.requireNonNullElse(handler, ignored -> {});
        return this;
    }

    /** A body never ends its sink. */
    @Override
    public void end(Handler<AsyncResult<Void>> handler) {
        handler.handle(Future.succeededFuture());
    }

    @Override
    public WriteStream<Buffer> exceptionHandler(@Nullable Handler<Throwable> handler) {
        return this;
    }

    @Override
    public WriteStream<Buffer> setWriteQueueMaxSize(int size) {
        return this;
    }

    private Future<Void> pipe() {
        if (piped == null) {
            piped = source.pipeTo(this).transform(end -> {
                record(end.map(copy));
                return recorded.compose(
                        stored -> end.succeeded() ? Future.succeededFuture() : Future.failedFuture(end.cause()));
            });
        }
        return piped;
    }

    private void record(AsyncResult<@Nullable Buffer> result) {
        if (copy != null) {
            budget.give(copy.length());
            copy = null;
            recorded = recorder.record(result);
        }
    }
}
