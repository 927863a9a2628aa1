package dev.sluice.transport.outbound;

import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.transport.netty.NettyBuffers;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http2.DefaultHttp2WindowUpdateFrame;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2FrameCodec;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2GoAwayFrame;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2SettingsFrame;
import io.netty.handler.codec.http2.Http2StreamChannel;
import io.netty.handler.codec.http2.Http2StreamChannelBootstrap;
import io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec;
import io.netty.handler.flush.FlushConsolidationHandler;
import io.netty.util.ReferenceCountUtil;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;

/** An HTTP/2 connection. Each call gets a stream, which Netty presents as a channel of its own. */
final class Http2Connection extends PartnerConnection {
    private static final int MAX_STREAMS = 256;
    private static final int STREAM_WINDOW = 4 * StreamingBody.WINDOW;

    private final Http2FrameCodec codec = Http2FrameCodecBuilder.forClient()
            .initialSettings(new Http2Settings()
                    .pushEnabled(false)
                    .maxHeaderListSize(Http1ClientCodec.MAX_HEAD)
                    .initialWindowSize(STREAM_WINDOW))
            .gracefulShutdownTimeoutMillis(0)
            .build();
    private final Promise<PartnerConnection> ready = Promise.promise();

    Http2Connection(ConnectionPool pool, Channel channel) {
        super(pool, channel);
    }

    /** Succeeds once the partner's settings say how many streams it takes. */
    Future<PartnerConnection> start() {
        channel.pipeline()
                .addLast(
                        // The requests of one turn of the loop share a TLS record and a system call.
                        new FlushConsolidationHandler(MAX_STREAMS, true),
                        new WriteErrorFilter(),
                        codec,
                        new Http2MultiplexHandler(new ChannelInboundHandlerAdapter()),
                        new ConnectionEvents());
        // Room for every stream's window, so that one slow caller holds up no other.
        channel.writeAndFlush(new DefaultHttp2WindowUpdateFrame(MAX_STREAMS * STREAM_WINDOW))
                .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
        return ready.future();
    }

    @Override
    int maxStreams() {
        return Math.min(MAX_STREAMS, codec.connection().local().maxActiveStreams());
    }

    @Override
    Future<PartnerStream> openStream() {
        Promise<PartnerStream> opened = Promise.promise();
        // A partner that answers during an upload resets the stream. The failed write must leave the answer readable.
        var child = new Http2StreamChannelBootstrap(channel)
                .option(ChannelOption.AUTO_CLOSE, false)
                .open();
        child.addListener(done -> {
            if (done.isSuccess()) {
                PartnerStream stream = new PartnerStream(this, child.getNow());
                child.getNow().pipeline().addLast(new Http2StreamFrameToHttpObjectCodec(false), stream);
                opened.complete(stream);
            } else {
                retire();
                release();
                opened.fail(
                        new Refusal(Problem.UPSTREAM_UNREACHABLE, ConnectFailures.describe(done.cause(), "partner")));
            }
        });
        return opened.future();
    }

    @Override
    void releaseStream(PartnerStream stream, boolean clean) {
        stream.close();
        release();
    }

    @Override
    boolean canStartRequest() {
        return super.canStartRequest()
                && !codec.connection().goAwayReceived()
                && codec.connection().local().canOpenStream();
    }

    /** A stream above the last one that a {@code GOAWAY} names, or one that never started and so has no id. */
    @Override
    boolean isUnprocessed(Channel stream) {
        int id = ((Http2StreamChannel) stream).stream().id();
        return codec.connection().goAwayReceived()
                && (id < 0 || id > codec.connection().local().lastStreamKnownByPeer());
    }

    @Override
    boolean isReusable() {
        return super.isReusable() && connector().offersHttp2();
    }

    @Override
    boolean mayBeStale() {
        return hasAnswered() && (!channel.isActive() || codec.connection().goAwayReceived());
    }

    /**
     * Hides a failed socket write from Netty's codec, which would close the connection at once. A {@code GOAWAY} or an
     * early answer may still be unread, and reading to the end closes the connection just after it.
     */
    private static final class WriteErrorFilter extends ChannelOutboundHandlerAdapter {
        @Override
        public void write(ChannelHandlerContext context, Object bytes, ChannelPromise promise) {
            context.write(bytes).addListener(done -> {
                if (done.isSuccess() || done.cause() instanceof IOException) {
                    promise.trySuccess();
                } else {
                    promise.tryFailure(done.cause());
                }
            });
        }
    }

    /** Frames and errors that belong to no stream. */
    private final class ConnectionEvents extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext ignored, Object frame) {
            if (frame instanceof Http2SettingsFrame) {
                ready.tryComplete(Http2Connection.this);
            } else if (frame instanceof Http2GoAwayFrame goAway) {
                if (goAway.errorCode() == Http2Error.HTTP_1_1_REQUIRED.code()) {
                    connector().stopOfferingHttp2();
                }
                retire();
            }
            ReferenceCountUtil.release(frame);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext ignored, Throwable cause) {
            ready.tryFail(cause);
            NettyBuffers.close(channel);
        }

        @Override
        public void channelInactive(ChannelHandlerContext ignored) {
            ready.tryFail(new ClosedChannelException());
        }
    }
}
