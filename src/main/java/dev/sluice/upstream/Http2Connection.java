package dev.sluice.upstream;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http2.DefaultHttp2WindowUpdateFrame;
import io.netty.handler.codec.http2.Http2FrameCodec;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2GoAwayFrame;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2SettingsFrame;
import io.netty.handler.codec.http2.Http2StreamChannelBootstrap;
import io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec;
import io.netty.util.ReferenceCountUtil;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.nio.channels.ClosedChannelException;

/** Carries calls side by side, each on a stream that looks like a connection of its own. */
final class Http2Connection extends Connection {
    private static final int MAX_STREAMS = 256;
    private static final int STREAM_WINDOW = 4 * LiveBody.WINDOW;

    private final Http2FrameCodec codec = Http2FrameCodecBuilder.forClient()
            .initialSettings(new Http2Settings()
                    .pushEnabled(false)
                    .maxHeaderListSize(Http1.MAX_HEAD)
                    .initialWindowSize(STREAM_WINDOW))
            .gracefulShutdownTimeoutMillis(0)
            .build();

    Http2Connection(Pool pool, Channel channel) {
        super(pool, channel);
    }

    /** Is ready once the partner's settings say how many streams it takes. */
    void greet(Promise<Connection> ready) {
        var events = new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext ignored, Object frame) {
                if (frame instanceof Http2SettingsFrame) {
                    ready.tryComplete(Http2Connection.this);
                } else if (frame instanceof Http2GoAwayFrame) {
                    retire();
                }
                ReferenceCountUtil.release(frame);
            }

            @Override
            public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                ready.tryFail(cause);
                Wire.close(channel);
            }

            @Override
            public void channelInactive(ChannelHandlerContext ignored) {
                ready.tryFail(new ClosedChannelException());
            }
        };
        channel.pipeline().addLast(codec, new Http2MultiplexHandler(new ChannelInboundHandlerAdapter()), events);
        // Room for every stream's window, so that one slow caller holds up no other.
        channel.writeAndFlush(new DefaultHttp2WindowUpdateFrame(MAX_STREAMS * STREAM_WINDOW))
                .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
    }

    @Override
    int width() {
        return Math.min(MAX_STREAMS, codec.connection().local().maxActiveStreams());
    }

    @Override
    Future<Lane> open() {
        Promise<Lane> opened = Promise.promise();
        var stream = new Http2StreamChannelBootstrap(channel).open();
        stream.addListener(done -> {
            if (done.isSuccess()) {
                Lane lane = new Lane(this, stream.getNow());
                stream.getNow().pipeline().addLast(new Http2StreamFrameToHttpObjectCodec(false), lane);
                opened.complete(lane);
            } else {
                retire();
                giveBack();
                opened.fail(done.cause());
            }
        });
        return opened.future();
    }

    @Override
    void end(Lane lane, boolean complete) {
        lane.close();
        giveBack();
    }

    @Override
    boolean mayBeStale() {
        return served() && (!channel.isActive() || codec.connection().goAwayReceived());
    }
}
