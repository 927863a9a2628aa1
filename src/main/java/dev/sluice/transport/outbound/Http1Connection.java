package dev.sluice.transport.outbound;

import io.netty.channel.Channel;
import io.vertx.core.Future;

/** An HTTP/1.1 connection: one stream, which carries one call after another. */
final class Http1Connection extends PartnerConnection {
    private final Http1ClientCodec.ResponseDecoder decoder = new Http1ClientCodec.ResponseDecoder();
    private final Future<PartnerStream> onlyStream;

    Http1Connection(ConnectionPool pool, Channel channel) {
        super(pool, channel);
        onlyStream = Future.succeededFuture(new PartnerStream(this, channel));
        channel.pipeline().addLast(new Http1ClientCodec.RequestEncoder(), decoder, onlyStream.result());
    }

    @Override
    int maxStreams() {
        return 1;
    }

    @Override
    Future<PartnerStream> openStream() {
        return onlyStream;
    }

    @Override
    void exchangeStarted(boolean head) {
        super.exchangeStarted(head);
        decoder.expectNoBody(head);
    }

    @Override
    void releaseStream(PartnerStream stream, boolean clean) {
        if (!clean) {
            retire();
        }
        release();
    }

    @Override
    boolean isReusable() {
        return super.isReusable() && !decoder.hasUnreadBytes();
    }

    @Override
    boolean mayBeStale() {
        return hasAnswered();
    }
}
