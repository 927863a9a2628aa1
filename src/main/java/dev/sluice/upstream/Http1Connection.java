package dev.sluice.upstream;

import io.netty.channel.Channel;
import io.vertx.core.Future;

/** Carries one call after another on its one lane. */
final class Http1Connection extends Connection {
    private final Http1.Decoder decoder = new Http1.Decoder();
    private final Future<Lane> lane;

    Http1Connection(Pool pool, Channel channel) {
        super(pool, channel);
        lane = Future.succeededFuture(new Lane(this, channel));
        channel.pipeline().addLast(new Http1.Encoder(), decoder, lane.result());
    }

    @Override
    int width() {
        return 1;
    }

    @Override
    Future<Lane> open() {
        return lane;
    }

    @Override
    void expect(boolean answerToHead) {
        decoder.expect(answerToHead);
    }

    @Override
    void end(Lane ended, boolean complete) {
        if (!complete) {
            retire();
        }
        giveBack();
    }

    @Override
    boolean fit() {
        return super.fit() && decoder.drained();
    }

    @Override
    boolean mayBeStale() {
        return served();
    }
}
