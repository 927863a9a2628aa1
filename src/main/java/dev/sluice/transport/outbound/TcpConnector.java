package dev.sluice.transport.outbound;

import dev.sluice.policy.syntax.HostAndPort;
import dev.sluice.transport.netty.EventLoops;
import dev.sluice.transport.netty.NettyBuffers;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.net.InetSocketAddress;
import java.util.Iterator;

/**
 * Makes one TCP connection. It looks the host name up anew, so a new address is followed, and tries each address in
 * turn.
 */
final class TcpConnector {
    private final Vertx vertx;
    private final EventLoop loop;
    private final Future<?> setup;
    private final Promise<Channel> connected = Promise.promise();

    /** @param setup the whole of which this connection is the first step; if it fails, the socket is closed */
    TcpConnector(Vertx vertx, EventLoop loop, Future<?> setup) {
        this.vertx = vertx;
        this.loop = loop;
        this.setup = setup;
    }

    Future<Channel> connect(HostAndPort peer, int timeoutMillis) {
        var resolved = EventLoops.resolver(vertx, loop)
                .resolveAll(InetSocketAddress.createUnresolved(peer.host(), peer.port()));
        resolved.addListener(done -> {
            if (done.isSuccess()) {
                tryNext(resolved.getNow().iterator(), timeoutMillis);
            } else {
                connected.fail(done.cause());
            }
        });
        return connected.future();
    }

    /** An address that does not respond gets half of the time that is left, so that the next one has a chance. */
    private void tryNext(Iterator<InetSocketAddress> addresses, int millisLeft) {
        if (setup.failed()) {
            connected.fail(setup.cause());
            return;
        }
        InetSocketAddress address = addresses.next();
        ChannelFuture attempt = EventLoops.clientBootstrap(vertx, loop)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, addresses.hasNext() ? Math.max(1, millisLeft / 2) : 0)
                .option(ChannelOption.SO_KEEPALIVE, true)
                // A partner may answer and close during an upload. The failed write must leave that answer readable.
                .option(ChannelOption.AUTO_CLOSE, false)
                .handler(new ChannelInboundHandlerAdapter())
                .connect(address);
        setup.onFailure(ignored -> NettyBuffers.close(attempt.channel()));
        attempt.addListener(done -> {
            if (done.isSuccess()) {
                connected.complete(attempt.channel());
            } else if (addresses.hasNext()) {
                tryNext(addresses, done.cause() instanceof ConnectTimeoutException ? millisLeft / 2 : millisLeft);
            } else {
                connected.fail(done.cause());
            }
        });
    }
}
