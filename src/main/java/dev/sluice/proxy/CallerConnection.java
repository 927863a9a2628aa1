package dev.sluice.proxy;

import dev.sluice.upstream.Deadline;
import dev.sluice.upstream.Wire;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.impl.headers.HeadersMultiMap;
import io.vertx.core.impl.ContextInternal;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** A caller's connection. It serves one request at a time, and bounds every wait for the caller. */
final class CallerConnection extends ChannelInboundHandlerAdapter {
    /** Longer than clients keep idle connections, so that Sluice does not close one as a payment is written to it. */
    private static final long IDLE_MILLIS = Duration.ofMinutes(30).toMillis();
    /** Closing on unread bytes resets the connection, which could destroy the refusal before the caller reads it. */
    private static final long LINGER_MILLIS = 5000;
    /** A body earns a millisecond for so many bytes, so a large one has time while a dripping one runs out. */
    private static final int BYTES_PER_MILLI = 64;

    private final Worker worker;
    private final Channel channel;
    private final ServerCodec.Encoder encoder = new ServerCodec.Encoder();
    private final Deadline reading;
    private final Deadline writing;
    // Requests that were sent ahead of their turn. Reading stops while there are any, which bounds them.
    private final Deque<HttpObject> ahead = new ArrayDeque<>();
    private @Nullable Visit visit;
    private @Nullable Reply reply;
    private boolean idle = true;
    private boolean closing;

    CallerConnection(Worker worker, Channel channel) {
        this.worker = worker;
        this.channel = channel;
        this.reading = new Deadline(channel.eventLoop(), this::readTimedOut);
        this.writing = new Deadline(channel.eventLoop(), () -> cut(true));
    }

    void install() {
        channel.pipeline().addLast(new ServerCodec.Decoder(this::stir), encoder, this);
        worker.connections().add(this);
        reading.in(IDLE_MILLIS);
    }

    @Override
    public void channelRead(ChannelHandlerContext ignored, Object message) {
        if (!closing && (!ahead.isEmpty() || (visit != null && visit.received()))) {
            ahead.add((HttpObject) message);
            channel.config().setAutoRead(false);
        } else {
            take((HttpObject) message);
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext ignored) {
        if (!channel.isWritable()) {
            awaitReader();
        } else if (reply != null) {
            if (!reply.ending()) {
                writing.clear();
            }
            worker.context().dispatch(reply, Reply::writable);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext ignored) {
        closing = true;
        reading.close();
        writing.close();
        ahead.forEach(ReferenceCountUtil::release);
        ahead.clear();
        worker.connections().remove(this);
        if (visit != null && reply != null) {
            worker.context().dispatch(visit, Visit::callerLeft);
            worker.context().dispatch(reply, Reply::callerLeft);
            forget();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ignored, Throwable cause) {
        Wire.close(channel);
    }

    boolean open() {
        return channel.isActive();
    }

    boolean writable() {
        return channel.isWritable();
    }

    boolean draining() {
        return worker.edge().draining();
    }

    /** A failed write closes the connection. */
    void write(HttpObject part) {
        var unused = channel.writeAndFlush(part, channel.voidPromise());
    }

    ChannelFuture writeLast(HttpObject part) {
        return channel.writeAndFlush(part);
    }

    ChannelFuture writeWhole(HttpResponseStatus status, HeadersMultiMap headers, Buffer body) {
        return encoder.writeWhole(status, headers, body);
    }

    void awaitReader() {
        writing.in(worker.edge().callerTimeoutMillis());
    }

    void cut(boolean reset) {
        if (reset && open()) {
            channel.config().setOption(ChannelOption.SO_LINGER, 0);
        }
        Wire.close(channel);
    }

    void abandon() {
        if (visit != null) {
            worker.context().dispatch(visit, Visit::abandon);
        }
        Wire.close(channel);
    }

    /** Goes on to the next request, if this one is read and answered. */
    void proceed() {
        if (visit == null || reply == null || !reply.written()) {
            return;
        }
        writing.clear();
        if (!reply.keepAlive()) {
            forget();
            linger();
        } else if (visit.received()) {
            forget();
            idle = true;
            reading.in(IDLE_MILLIS);
            if (!ahead.isEmpty()) {
                channel.eventLoop().execute(this::catchUp);
            }
        }
    }

    private void take(HttpObject part) {
        ContextInternal outer = worker.context().beginDispatch();
        try {
            if (closing) {
                return;
            }
            if (part instanceof HttpRequest request) {
                begin(request);
            } else if (visit != null) {
                content(visit, (HttpContent) part);
            }
        } finally {
            worker.context().endDispatch(outer);
            ReferenceCountUtil.release(part);
        }
    }

    private void begin(HttpRequest request) {
        stir();
        reply = new Reply(this, request);
        encoder.expect(reply.toHead());
        visit = new Visit(worker, request, reply);
        worker.opened();
        visit.begin();
    }

    private void content(Visit current, HttpContent piece) {
        if (piece instanceof LastHttpContent && piece.decoderResult().isSuccess()) {
            reading.clear();
        } else {
            reading.postpone(piece.content().readableBytes() / BYTES_PER_MILLI);
        }
        current.content(piece);
        proceed();
    }

    private void catchUp() {
        while (!ahead.isEmpty() && (visit == null || !visit.received())) {
            take(ahead.remove());
        }
        if (ahead.isEmpty()) {
            channel.config().setAutoRead(true);
        }
    }

    /** The first bytes of a request start its time. */
    private void stir() {
        if (idle && !closing) {
            idle = false;
            reading.in(worker.edge().callerTimeoutMillis());
        }
    }

    private void readTimedOut() {
        if (visit == null) {
            Wire.close(channel);
        } else {
            worker.context().dispatch(visit, Visit::tooSlow);
            proceed();
        }
    }

    private void linger() {
        closing = true;
        channel.config().setAutoRead(true);
        reading.in(LINGER_MILLIS);
        ((DuplexChannel) channel).shutdownOutput().addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
    }

    private void forget() {
        visit = null;
        reply = null;
        worker.closed();
    }
}
