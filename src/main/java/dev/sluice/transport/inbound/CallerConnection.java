package dev.sluice.transport.inbound;

import dev.sluice.transport.channel.ChannelDeadline;
import dev.sluice.transport.netty.EventLoops;
import dev.sluice.transport.netty.NettyBuffers;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import io.vertx.core.Handler;
import io.vertx.core.buffer.Buffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A caller's connection. It serves one request at a time, and bounds every wait for the caller. */
final class CallerConnection extends ChannelInboundHandlerAdapter {
    /** Longer than clients keep idle connections, so that Sluice does not close one as a payment is written to it. */
    private static final long IDLE_MILLIS = Duration.ofMinutes(30).toMillis();

    /** The least time that {@link #linger} gives a caller, however short the caller timeout is. */
    private static final long MIN_LINGER_MILLIS = 5000;

    /** A body earns a millisecond for so many bytes, so a large one has time while a very slow one runs out. */
    private static final int BYTES_PER_MILLI = 64;

    private final ProxyEventLoop loop;
    private final Channel channel;
    private final ServerTls tls;
    private final ServerCodec.ResponseEncoder encoder = new ServerCodec.ResponseEncoder();
    private final Handler<HttpObject> partHandler = this::handlePart;
    private final ChannelDeadline readDeadline;
    private final ChannelDeadline writeDeadline;
    // Requests that came before the answer to an earlier one. Reading stops while there are any, which bounds them.
    private final Deque<HttpObject> pipelined = new ArrayDeque<>();
    private @Nullable InboundExchange exchange;
    private @Nullable ResponseWriter response;
    private @Nullable Tunnel tunnel;
    private boolean idle = true;
    private boolean closing;

    CallerConnection(ProxyEventLoop loop, Channel channel, ServerTls tls) {
        this.loop = loop;
        this.channel = channel;
        this.tls = tls;
        this.readDeadline = new ChannelDeadline(channel.eventLoop(), this::readTimedOut);
        this.writeDeadline = new ChannelDeadline(channel.eventLoop(), this::reset);
    }

    void install(boolean secure) {
        if (secure) {
            channel.pipeline().addLast(tls.required());
        }
        channel.pipeline().addLast(new ServerCodec.RequestDecoder(this::onBytes), encoder, this);
        loop.connections().add(this);
        readDeadline.expireIn(IDLE_MILLIS);
    }

    @Override
    public void channelRead(ChannelHandlerContext ignored, Object message) {
        if (!closing && (!pipelined.isEmpty() || (exchange != null && exchange.received()))) {
            pipelined.add((HttpObject) message);
            channel.config().setAutoRead(false);
        } else {
            EventLoops.dispatch(loop.context(), (HttpObject) message, partHandler);
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext ignored) {
        if (!channel.isWritable()) {
            startWriteTimeout();
        } else if (response != null) {
            if (!response.ending()) {
                writeDeadline.clear();
            }
            EventLoops.dispatch(loop.context(), response, ResponseWriter::onWritable);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext ignored) {
        closing = true;
        readDeadline.close();
        writeDeadline.close();
        pipelined.forEach(ReferenceCountUtil::release);
        pipelined.clear();
        loop.connections().remove(this);
        if (exchange != null && response != null) {
            EventLoops.dispatch(loop.context(), exchange, InboundExchange::callerLeft);
            EventLoops.dispatch(loop.context(), response, ResponseWriter::callerLeft);
            endExchange();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ignored, Throwable cause) {
        close();
    }

    boolean isOpen() {
        return channel.isActive();
    }

    boolean isWritable() {
        return channel.isWritable();
    }

    /** Whether requests come over TLS. */
    boolean isSecure() {
        return innermostTls() != null;
    }

    boolean draining() {
        return loop.state().draining();
    }

    /** Null unless requests come inside a {@code CONNECT}. */
    @Nullable
    Tunnel tunnel() {
        return tunnel;
    }

    /** A failed write closes the connection. */
    void write(HttpObject part) {
        var unused = channel.writeAndFlush(part, channel.voidPromise());
    }

    ChannelFuture writeLast(HttpObject part) {
        return channel.writeAndFlush(part);
    }

    ChannelFuture writeWhole(HttpResponseStatus status, HttpHeaders headers, Buffer body) {
        return encoder.writeWhole(status, headers, body);
    }

    void startWriteTimeout() {
        writeDeadline.expireIn(loop.state().callerTimeoutMillis());
    }

    void close() {
        NettyBuffers.close(channel);
    }

    /** Closes with a TCP reset, and without TLS's {@code close_notify}, so that the caller sees an error. */
    void reset() {
        if (isOpen()) {
            channel.config().setOption(ChannelOption.SO_LINGER, 0);
            var unused = channel.pipeline().firstContext().close();
        }
    }

    void abandon() {
        if (exchange != null) {
            EventLoops.dispatch(loop.context(), exchange, InboundExchange::abandon);
        }
        close();
    }

    /** Goes on to the next request, if this one is read and answered. */
    void proceed() {
        if (exchange == null || response == null || !response.written()) {
            return;
        }
        writeDeadline.clear();
        if (!response.keepAlive()) {
            endExchange();
            linger();
        } else if (exchange.received()) {
            endExchange();
            awaitRequest();
            if (!pipelined.isEmpty()) {
                channel.eventLoop().execute(this::handlePipelined);
            }
        }
    }

    private void handlePart(HttpObject part) {
        try {
            if (closing) {
                return;
            }
            if (part instanceof HttpRequest request) {
                handleHead(request);
            } else if (exchange != null) {
                handleContent(exchange, (HttpContent) part);
            }
        } catch (RuntimeException e) {
            close();
            throw e;
        } finally {
            ReferenceCountUtil.release(part);
        }
    }

    private void handleHead(HttpRequest request) {
        if (request.method().equals(HttpMethod.CONNECT)
                && RequestValidator.validate(request) == null
                && Tunnel.refusal(loop.state().routing(), request, tunnel) == null) {
            openTunnel(request);
            return;
        }
        onBytes();
        response = new ResponseWriter(this, request);
        encoder.expectNoBody(response.answersHead());
        exchange = new InboundExchange(loop, this, request, response);
        loop.workStarted();
        exchange.begin();
    }

    private void handleContent(InboundExchange current, HttpContent piece) {
        if (piece instanceof LastHttpContent && piece.decoderResult().isSuccess()) {
            readDeadline.clear();
        } else {
            readDeadline.postpone(piece.content().readableBytes() / BYTES_PER_MILLI);
        }
        current.onContent(piece);
        proceed();
    }

    private void handlePipelined() {
        while (!pipelined.isEmpty() && (exchange == null || !exchange.received())) {
            EventLoops.dispatch(loop.context(), pipelined.remove(), partHandler);
        }
        if (pipelined.isEmpty()) {
            channel.config().setAutoRead(true);
        }
    }

    /** The decoder is replaced, because removing the old one passes on any bytes that came right after the CONNECT. */
    private void openTunnel(HttpRequest connect) {
        tunnel = new Tunnel(connect);
        awaitRequest();
        ChannelPipeline handlers = channel.pipeline();
        ChannelHandlerContext oldDecoder = handlers.context(ServerCodec.RequestDecoder.class);
        oldDecoder
                .writeAndFlush(ByteBufUtil.writeAscii(channel.alloc(), "HTTP/1.1 200 Connection established\r\n\r\n"))
                .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
        handlers.addAfter(oldDecoder.name(), null, new ServerCodec.RequestDecoder(this::onBytes))
                .addAfter(oldDecoder.name(), null, tls.optional())
                .remove(oldDecoder.handler());
    }

    private void awaitRequest() {
        idle = true;
        readDeadline.expireIn(IDLE_MILLIS);
    }

    private void onBytes() {
        if (idle && !closing) {
            // The time for a request starts with its first bytes.
            idle = false;
            readDeadline.expireIn(loop.state().callerTimeoutMillis());
        }
    }

    private void readTimedOut() {
        if (exchange == null) {
            close();
        } else {
            EventLoops.dispatch(loop.context(), exchange, InboundExchange::onReadTimeout);
            proceed();
        }
    }

    /**
     * Closing a socket that has unread bytes resets it, and a caller that is still uploading would see that in place of
     * its refusal. So what it sends is read and dropped until it closes or the caller timeout passes.
     */
    private void linger() {
        closing = true;

        channel.config().setAutoRead(true);
        readDeadline.expireIn(Math.max(MIN_LINGER_MILLIS, loop.state().callerTimeoutMillis()));
        SslHandler ssl = innermostTls();
        (ssl == null ? channel.newSucceededFuture() : ssl.closeOutbound())
                .addListener(ignored ->
                        ((DuplexChannel) channel).shutdownOutput().addListener(ChannelFutureListener.CLOSE_ON_FAILURE));
    }

    /** There are two if a caller of the TLS port has opened a tunnel. */
    private @Nullable SslHandler innermostTls() {
        SslHandler innermost = null;
        for (Map.Entry<String, ChannelHandler> entry : channel.pipeline()) {
            if (entry.getValue() instanceof SslHandler ssl) {
                innermost = ssl;
            }
        }
        return innermost;
    }

    private void endExchange() {
        exchange = null;
        response = null;
        loop.workEnded();
    }
}
