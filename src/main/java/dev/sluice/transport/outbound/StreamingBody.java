package dev.sluice.transport.outbound;

import dev.sluice.core.Body;
import dev.sluice.core.BufferBudget;
import dev.sluice.core.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.streams.WriteStream;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The body of an answer that the partner is still sending. The partner goes no faster than whoever reads it. */
public final class StreamingBody implements Body {
    /** What may be buffered for one answer without being charged to the {@link BufferBudget}. */
    public static final int WINDOW = 64 * 1024;

    /** The stream that the body is read from. */
    interface Source {
        /** Stops reading. A pause for a slow caller does not count toward the partner's timeout. */
        void pause(boolean forCaller);

        void resume();

        /** Ends the exchange; {@link #fail} follows. */
        void abort(Refusal why);
    }

    private final Source source;
    private final BufferBudget budget;
    private final Promise<Void> ended = Promise.promise();
    private Buffer buffered = Buffer.buffer(0);
    private long charged;
    private @Nullable Promise<Buffer> pendingRead;
    private int pendingReadMax;
    private @Nullable WriteStream<Buffer> sink;

    StreamingBody(Source source, BufferBudget budget) {
        this.source = source;
        this.budget = budget;
    }

    @Override
    public @Nullable Buffer whole() {
        return sink == null && ended().succeeded() ? buffered : null;
    }

    @Override
    public Future<Buffer> readAhead(int max) {
        if (ended().isComplete()) {
            return ended().map(buffered);
        }
        if (buffered.length() > max) {
            return Future.succeededFuture(buffered);
        }
        Promise<Buffer> read = Promise.promise();
        pendingRead = read;
        pendingReadMax = max;
        source.resume();
        return read.future();
    }

    @Override
    public Future<Void> pipeTo(WriteStream<Buffer> to) {
        Buffer first = buffered;
        buffered = Buffer.buffer(0);
        sink = to;
        long chargedBytes = charged;
        charged = 0;
        to.drainHandler(ignored -> updateReading(to));
        to.write(first).onComplete(ignored -> budget.give(chargedBytes));
        updateReading(to);
        return ended();
    }

    @Override
    public void discard() {
        if (!ended().isComplete()) {
            source.abort(PartnerFailures.discarded());
        }
    }

    @Override
    public Future<Void> ended() {
        return ended.future();
    }

    void add(Buffer piece) {
        if (sink != null) {
            sink.write(piece);
            if (!ended().isComplete() && sink.writeQueueFull()) {
                source.pause(true);
            }
            return;
        }
        buffered.appendBuffer(piece);
        if (pendingRead == null) {
            if (buffered.length() > WINDOW) {
                source.pause(false);
            }
        } else if (!charge()) {
            source.pause(false);
            takePendingRead().fail(BufferBudget.exhausted().unknown());
        } else if (buffered.length() > pendingReadMax) {
            source.pause(false);
            takePendingRead().complete(buffered);
        }
    }

    void end(Buffer last) {
        if (sink == null) {
            buffered.appendBuffer(last);
        } else {
            sink.write(last);
        }
        refund();
        ended.complete();
        if (pendingRead != null) {
            takePendingRead().complete(buffered);
        }
    }

    void fail(Refusal why) {
        refund();
        ended.fail(why);
        if (pendingRead != null) {
            takePendingRead().fail(why);
        }
    }

    private void updateReading(WriteStream<Buffer> to) {
        if (ended().isComplete()) {
            return;
        }
        if (to.writeQueueFull()) {
            source.pause(true);
        } else {
            source.resume();
        }
    }

    private boolean charge() {
        long more = buffered.length() - WINDOW - charged;
        if (more > 0 && !budget.take(more)) {
            return false;
        }
        charged += Math.max(0, more);
        return true;
    }

    private void refund() {
        budget.give(charged);
        charged = 0;
    }

    private Promise<Buffer> takePendingRead() {
        Promise<Buffer> reader = Objects.requireNonNull(pendingRead);
        pendingRead = null;
        return reader;
    }
}
