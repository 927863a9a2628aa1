package dev.sluice.upstream;

import dev.sluice.call.Refusal;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.PrematureChannelClosureException;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AsciiString;
import io.netty.util.ReferenceCountUtil;
import io.vertx.core.http.impl.HttpUtils;
import org.jspecify.annotations.Nullable;

/** A channel that carries one exchange at a time: an HTTP/1.1 connection, or a stream of an HTTP/2 one. */
final class Lane extends ChannelInboundHandlerAdapter implements LiveBody.Source {
    private static final AsciiString KEEP_ALIVE = AsciiString.cached("keep-alive");

    private final Connection connection;
    private final Channel channel;
    private final Deadline silence;
    private @Nullable Exchange exchange;
    private @Nullable ChannelFuture written;
    private long timeoutMillis;
    private boolean answering;
    private boolean keepAlive;

    Lane(Connection connection, Channel channel) {
        this.connection = connection;
        this.channel = channel;
        this.silence = new Deadline(channel.eventLoop(), this::timedOut);
    }

    void send(Exchange next, FullHttpRequest request, long timeout) {
        exchange = next;
        timeoutMillis = timeout;
        answering = false;
        connection.expect(request.method().equals(HttpMethod.HEAD));
        silence.in(timeout);
        written = channel.writeAndFlush(request);
        if (!written.isSuccess()) {
            written.addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
        }
    }

    /** Hands back a lane on which nothing was written. */
    void giveBack() {
        connection.end(this, true);
    }

    void close() {
        Wire.close(channel);
    }

    @Override
    public void pause(boolean forCaller) {
        channel.config().setAutoRead(false);
        if (forCaller) {
            silence.clear();
        }
    }

    @Override
    public void resume() {
        silence.in(timeoutMillis);
        channel.config().setAutoRead(true);
    }

    @Override
    public void abort(Refusal why) {
        Exchange cut = exchange;
        if (cut != null) {
            finish(false);
            cut.failed(why);
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext ignored, Object message) {
        try {
            if (message instanceof HttpObject part) {
                read(part);
            }
        } finally {
            ReferenceCountUtil.release(message);
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext ignored) {
        if (exchange != null && answering) {
            exchange.caughtUp();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext ignored) {
        silence.close();
        lost();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ignored, Throwable cause) {
        if (cause instanceof DecoderException) {
            abort(Failures.undecodable(cause));
        }
        lost();
        close();
    }

    private void read(HttpObject part) {
        Exchange current = exchange;
        if (current == null) {
            close();
        } else if (part.decoderResult().isFailure()) {
            abort(
                    part.decoderResult().cause() instanceof PrematureChannelClosureException
                            ? Failures.broke()
                            : Failures.garbled());
        } else if (answering) {
            content(current, (HttpContent) part);
        } else if (part instanceof HttpResponse head) {
            head(current, head);
            if (answering && exchange == current && part instanceof HttpContent all) {
                content(current, all);
            }
        }
    }

    private void head(Exchange current, HttpResponse head) {
        int status = head.status().code();
        HttpHeaders headers = head.headers();
        if (status < 100 || status == 101 || status > 999 || !Wire.plainlyFramed(headers)) {
            abort(Failures.garbled());
        } else if (status >= 200) {
            answering = true;
            keepAlive = HttpUtil.isKeepAlive(head);
            String hint = headers.get(KEEP_ALIVE);
            int idleSeconds = hint == null ? -1 : HttpUtils.parseKeepAliveHeaderTimeout(hint);
            if (idleSeconds >= 0) {
                connection.idlesOutAfter(idleSeconds * 1000L);
            }
            connection.markServed();
            silence.in(timeoutMillis);
            current.head(head);
        }
    }

    private void content(Exchange current, HttpContent piece) {
        if (piece instanceof LastHttpContent) {
            // A partner may answer before it has read the call; the rest of that must not precede the next one.
            finish(keepAlive && written != null && written.isSuccess());
            current.last(piece.content());
        } else {
            if (channel.config().isAutoRead()) {
                silence.in(timeoutMillis);
            }
            current.piece(piece.content());
        }
    }

    private void lost() {
        if (exchange != null) {
            abort(!answering && connection.mayBeStale() ? Failures.stale() : Failures.broke());
        }
    }

    private void timedOut() {
        // The whole connection may be dead, and HTTP/2 would go on using it.
        connection.retire();
        abort(Failures.timeout(timeoutMillis));
    }

    private void finish(boolean complete) {
        exchange = null;
        written = null;
        silence.clear();
        if (complete && !channel.config().isAutoRead()) {
            channel.config().setAutoRead(true);
        }
        connection.end(this, complete);
    }
}
