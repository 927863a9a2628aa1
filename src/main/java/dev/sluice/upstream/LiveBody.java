package dev.sluice.upstream;

import dev.sluice.call.Body;
import dev.sluice.call.BufferBudget;
import dev.sluice.call.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.streams.WriteStream;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The body of an answer that the partner is still sending. The partner goes no faster than whoever reads it. */
final class LiveBody implements Body {
    /** What may be held for one answer without asking the budget. */
    static final int WINDOW = 64 * 1024;

    /** The partner's side. */
    interface Source {
        /** Stops reading. A pause for a slow caller does not count toward the partner's timeout. */
        void pause(boolean forCaller);

        void resume();

        /** Ends the exchange; the body is then {@link #cut}. */
        void abort(Refusal why);
    }

    private final Source source;
    private final BufferBudget budget;
    private final Promise<Void> ended = Promise.promise();
    private Buffer held = Buffer.buffer(0);
    private long charged;
    private @Nullable Promise<Buffer> ahead;
    private int aheadMax;
    private @Nullable WriteStream<Buffer> sink;

    LiveBody(Source source, BufferBudget budget) {
        this.source = source;
        this.budget = budget;
    }

    @Override
    public @Nullable Buffer whole() {
        return sink == null && ended().succeeded() ? held : null;
    }

    @Override
    public Future<Buffer> readAhead(int max) {
        if (ended().isComplete()) {
            return ended().map(held);
        }
        if (held.length() > max) {
            return Future.succeededFuture(held);
        }
        Promise<Buffer> read = Promise.promise();
        ahead = read;
        aheadMax = max;
        source.resume();
        return read.future();
    }

    @Override
    public Future<Void> pipeTo(WriteStream<Buffer> to) {
        Buffer first = held;
        held = Buffer.buffer(0);
        sink = to;
        long owed = charged;
        charged = 0;
        to.drainHandler(ignored -> flow(to));
        to.write(first).onComplete(ignored -> budget.give(owed));
        flow(to);
        return ended();
    }

    @Override
    public void discard() {
        if (!ended().isComplete()) {
            source.abort(Failures.discarded());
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
        held.appendBuffer(piece);
        if (ahead == null) {
            if (held.length() > WINDOW) {
                source.pause(false);
            }
        } else if (!charge()) {
            source.pause(false);
            takeAhead().fail(BufferBudget.exhausted().unknown());
        } else if (held.length() > aheadMax) {
            source.pause(false);
            takeAhead().complete(held);
        }
    }

    void end(Buffer last) {
        if (sink == null) {
            held.appendBuffer(last);
        } else {
            sink.write(last);
        }
        refund();
        ended.complete();
        if (ahead != null) {
            takeAhead().complete(held);
        }
    }

    void cut(Refusal why) {
        refund();
        ended.fail(why);
        if (ahead != null) {
            takeAhead().fail(why);
        }
    }

    private void flow(WriteStream<Buffer> to) {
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
        long more = held.length() - WINDOW - charged;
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

    private Promise<Buffer> takeAhead() {
        Promise<Buffer> reader = Objects.requireNonNull(ahead);
        ahead = null;
        return reader;
    }
}
