package dev.sluice.transport.outbound;

import dev.sluice.core.Clock;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.FailureKind;
import dev.sluice.transport.channel.ChannelDeadline;
import dev.sluice.transport.channel.HopByHopHeaders;
import dev.sluice.transport.netty.HeaderMaps;
import dev.sluice.transport.netty.NettyBuffers;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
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
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2ResetFrame;
import io.netty.util.AsciiString;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A channel that carries one exchange at a time: an HTTP/1.1 connection, or a stream of an HTTP/2 one. */
final class PartnerStream extends ChannelInboundHandlerAdapter implements StreamingBody.Source {
    private static final AsciiString KEEP_ALIVE = AsciiString.cached("keep-alive");

    /** A close that comes later than this after the write did not cross it on the wire. */
    private static final long MAX_ROUND_TRIP_MILLIS = 1000;

    private final PartnerConnection connection;
    private final Channel channel;
    private final ChannelDeadline readDeadline;
    private @Nullable OutboundExchange exchange;
    private @Nullable ChannelFuture written;
    private long timeoutMillis;
    private long lateAnswerMillis;
    private long writtenAt;
    private long idleMillisAtWrite;
    private boolean headReceived;
    private boolean keepAlive;
    private @Nullable String tlsFailure;

    PartnerStream(PartnerConnection connection, Channel channel) {
        this.connection = connection;
        this.channel = channel;
        this.readDeadline = new ChannelDeadline(channel.eventLoop(), this::timedOut);
    }

    /**
     * Whether to write here rather than acquire another stream, since time has passed after this one was acquired. On a
     * new connection the answer is always yes: {@link #send} then reports its failure, where another would fail alike.
     */
    boolean isWorthWriting(ConnectionReuse reuse) {
        return !connection.hasBeenUsed()
                || (connection.canStartRequest() && (reuse == ConnectionReuse.ANY || !connection.isNearIdleTimeout()));
    }

    void send(OutboundExchange next, FullHttpRequest request, long timeout, long lateAnswer) {
        boolean canStart = connection.canStartRequest();
        exchange = next;
        timeoutMillis = timeout;
        lateAnswerMillis = lateAnswer;
        headReceived = false;
        writtenAt = Clock.SYSTEM.millis();
        idleMillisAtWrite = connection.idleMillis();
        connection.exchangeStarted(request.method().equals(HttpMethod.HEAD));
        if (!canStart) {
            request.release();
            fail(
                    connection.isUnprocessed(channel)
                            ? PartnerFailures.unprocessed("GOAWAY")
                            : PartnerFailures.closedBeforeWrite(
                                    describeClose("The partner refused or closed the connection.")));
            return;
        }
        readDeadline.expireIn(timeout);
        written = channel.writeAndFlush(request);
        if (!written.isSuccess()) {
            written.addListener(this::writeEnded);
        }
    }

    /** Returns a stream on which nothing was written. */
    void giveBack() {
        connection.releaseStream(this, true);
    }

    void close() {
        NettyBuffers.close(channel);
    }

    @Override
    public void pause(boolean forCaller) {
        channel.config().setAutoRead(false);
        if (forCaller) {
            readDeadline.clear();
        }
    }

    @Override
    public void resume() {
        readDeadline.expireIn(timeoutMillis);
        channel.config().setAutoRead(true);
    }

    @Override
    public void abort(Refusal why) {
        fail(new AttemptResult.Unknown(FailureKind.BROKEN, why));
    }

    /** Ends the exchange, if one is under way. */
    void fail(AttemptResult.Failed why) {
        OutboundExchange current = exchange;
        if (current != null) {
            finish(false);
            current.onFailure(why);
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
        if (exchange != null && headReceived) {
            exchange.onReadComplete();
        }
    }

    /** Two of HTTP/2's reasons for a reset prove that nothing was processed. Any other just closes the channel. */
    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof Http2ResetFrame reset && !headReceived) {
            if (reset.errorCode() == Http2Error.HTTP_1_1_REQUIRED.code()) {
                connection.connector().stopOfferingHttp2();
                fail(PartnerFailures.unprocessed("HTTP_1_1_REQUIRED"));
            } else if (reset.errorCode() == Http2Error.REFUSED_STREAM.code()) {
                fail(PartnerFailures.unprocessed("REFUSED_STREAM"));
            }
        }
        context.fireUserEventTriggered(event);
    }

    @Override
    public void channelInactive(ChannelHandlerContext ignored) {
        readDeadline.close();
        closedByPartner();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ignored, Throwable cause) {
        if (cause instanceof DecoderException) {
            // Under TLS 1.3, a partner's rejection of the client certificate comes only after the handshake.
            tlsFailure = ConnectFailures.describeTls(cause);
            fail(PartnerFailures.broken(describeClose(PartnerFailures.INVALID_ANSWER)));
        }
        closedByPartner();
        close();
    }

    /** After an I/O error the channel is read to its end, because the partner may have answered before it closed. */
    private void writeEnded(Future<? super Void> write) {
        if (!write.isSuccess() && !(write.cause() instanceof IOException) && !headReceived) {
            close();
        }
    }

    private void read(HttpObject part) {
        OutboundExchange current = exchange;
        if (current == null) {
            close();
        } else if (part.decoderResult().isFailure()) {
            boolean cutShort = part.decoderResult().cause() instanceof PrematureChannelClosureException;
            fail(PartnerFailures.broken(cutShort ? PartnerFailures.CLOSED_EARLY : PartnerFailures.INVALID_ANSWER));
        } else if (headReceived) {
            readContent(current, (HttpContent) part);
        } else if (part instanceof HttpResponse head) {
            readHead(current, head);
            if (headReceived && exchange == current && part instanceof HttpContent all) {
                readContent(current, all);
            }
        }
    }

    private void readHead(OutboundExchange current, HttpResponse head) {
        int status = head.status().code();
        HttpHeaders headers = head.headers();
        if (status < 100 || status == 101 || status > 999 || !HopByHopHeaders.hasUnambiguousFraming(headers)) {
            fail(PartnerFailures.broken(PartnerFailures.INVALID_ANSWER));
        } else if (status >= 200) {
            headReceived = true;
            keepAlive = HttpUtil.isKeepAlive(head);
            String hint = headers.get(KEEP_ALIVE);
            connection.onAnswer(hint == null ? -1 : HeaderMaps.keepAliveSeconds(hint));
            readDeadline.expireIn(timeoutMillis);
            current.onHead(head);
        }
    }

    private void readContent(OutboundExchange current, HttpContent piece) {
        if (piece instanceof LastHttpContent) {
            // A partner may answer before it has read the whole request, whose rest must not precede the next one.
            finish(keepAlive && written != null && written.isSuccess());
            current.onLastContent(piece.content());
        } else {
            if (channel.config().isAutoRead()) {
                readDeadline.expireIn(timeoutMillis);
            }
            current.onContent(piece.content());
        }
    }

    private void closedByPartner() {
        if (exchange == null) {
            return;
        }
        if (!headReceived && connection.isUnprocessed(channel)) {
            fail(PartnerFailures.unprocessed("GOAWAY"));
        } else if (!headReceived && connection.mayBeStale()) {
            if (idleMillisAtWrite >= 0 && Clock.SYSTEM.millis() - writtenAt < MAX_ROUND_TRIP_MILLIS) {
                connection.connector().idleTimeout().onFoundClosed(idleMillisAtWrite);
            }
            fail(PartnerFailures.staleConnection());
        } else {
            fail(PartnerFailures.broken(describeClose(PartnerFailures.CLOSED_EARLY)));
        }
    }

    private String describeClose(String otherwise) {
        String detail = Objects.requireNonNullElse(tlsFailure, otherwise);
        return connection.hasAnswered() ? detail : connection.connector().withCertificateHint(detail);
    }

    private void timedOut() {
        // The whole connection may be dead, and HTTP/2 would go on using it.
        connection.retire();
        Refusal timeout = PartnerFailures.timeout(timeoutMillis);
        if (exchange != null && !headReceived && lateAnswerMillis > 0) {
            readDeadline.expireIn(lateAnswerMillis);
            lateAnswerMillis = 0;
            exchange.timedOutButListening(timeout);
        } else {
            fail(new AttemptResult.Unknown(FailureKind.TIMEOUT, timeout));
        }
    }

    private void finish(boolean clean) {
        exchange = null;
        written = null;
        readDeadline.clear();
        if (clean && !channel.config().isAutoRead()) {
            channel.config().setAutoRead(true);
        }
        connection.exchangeEnded();
        connection.releaseStream(this, clean);
    }
}
