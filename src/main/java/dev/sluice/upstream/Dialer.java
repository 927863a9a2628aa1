package dev.sluice.upstream;

import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.policy.Endpoint;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.impl.VertxInternal;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.Iterator;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Opens connections to one partner. Each looks the host name up anew, so a new address is followed. */
final class Dialer {
    private final VertxInternal vertx;
    private final Address address;
    private @Nullable Future<SslContext> tls;
    private volatile boolean multiplexes;

    /** All that a connection depends on. Injected headers are no part of it, so their rotation keeps connections. */
    record Address(boolean secure, String host, int port, Endpoint.Tls tls, Duration connectTimeout) {
        static Address of(Endpoint endpoint) {
            URI url = endpoint.url();
            boolean secure = "https".equalsIgnoreCase(url.getScheme());
            int usualPort = secure ? 443 : 80;
            String host = url.getHost().replace("[", "").replace("]", "");
            return new Address(
                    secure,
                    host,
                    url.getPort() < 0 ? usualPort : url.getPort(),
                    endpoint.tls(),
                    endpoint.connectTimeout());
        }
    }

    Dialer(Vertx vertx, Address address) {
        this.vertx = (VertxInternal) vertx;
        this.address = address;
        if (address.secure()) {
            tls = vertx.executeBlocking(() -> Tls.context(vertx, address.tls()), false);
        }
    }

    Address address() {
        return address;
    }

    /** Whether the partner chose HTTP/2 the last time. */
    boolean multiplexes() {
        return multiplexes;
    }

    /** Completes on {@code loop} within the connect timeout, which covers DNS, TCP, TLS and HTTP/2's greeting. */
    Future<Connection> dial(EventLoop loop, Pool pool) {
        Promise<Connection> ready = Promise.promise();
        var timer = loop.schedule(
                () -> ready.tryFail(new TimeoutException()),
                address.connectTimeout().toMillis(),
                TimeUnit.MILLISECONDS);
        ready.future().onComplete(ignored -> timer.cancel(false));
        if (tls == null) {
            connect(loop, null, pool, ready);
        } else {
            tls.onComplete(made -> loop.execute(() -> {
                if (made.succeeded()) {
                    connect(loop, made.result(), pool, ready);
                } else {
                    ready.tryFail(
                            new Refusal(Problem.UPSTREAM_UNREACHABLE, "The upstream's tls files cannot be used."));
                }
            }));
        }
        return ready.future();
    }

    private void connect(EventLoop loop, @Nullable SslContext context, Pool pool, Promise<Connection> ready) {
        Promise<Channel> opened = Promise.promise();
        ready.future().onFailure(opened::tryFail);
        opened.future().onFailure(ready::tryFail).onSuccess(channel -> {
            ready.future().onFailure(ignored -> Wire.close(channel));
            if (context == null) {
                ready.tryComplete(new Http1Connection(pool, channel));
            } else {
                shakeHands(channel, context, pool, ready);
            }
        });
        var found = vertx.nettyAddressResolverGroup()
                .getResolver(loop)
                .resolveAll(InetSocketAddress.createUnresolved(address.host(), address.port()));
        found.addListener(done -> {
            if (done.isSuccess()) {
                tryEach(
                        loop,
                        found.getNow().iterator(),
                        (int) address.connectTimeout().toMillis(),
                        opened);
            } else {
                opened.tryFail(done.cause());
            }
        });
    }

    /** An address that is silent gets half of the time that is left, so that the next one has a chance. */
    private void tryEach(EventLoop loop, Iterator<InetSocketAddress> addresses, int millis, Promise<Channel> opened) {
        InetSocketAddress next = addresses.next();
        ChannelFuture connected = new Bootstrap()
                .group(loop)
                .channelFactory(vertx.transport().channelFactory(false))
                .disableResolver()
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, addresses.hasNext() ? Math.max(1, millis / 2) : 0)
                .option(ChannelOption.SO_KEEPALIVE, true)
                .handler(new ChannelInboundHandlerAdapter())
                .connect(next);
        opened.future().onFailure(ignored -> Wire.close(connected.channel()));
        connected.addListener(done -> {
            if (done.isSuccess()) {
                opened.tryComplete(connected.channel());
            } else if (addresses.hasNext() && !opened.future().isComplete()) {
                tryEach(loop, addresses, done.cause() instanceof ConnectTimeoutException ? millis / 2 : millis, opened);
            } else {
                opened.tryFail(done.cause());
            }
        });
    }

    private void shakeHands(Channel channel, SslContext context, Pool pool, Promise<Connection> ready) {
        SslHandler ssl = context.newHandler(channel.alloc(), address.host(), address.port());
        ssl.setHandshakeTimeoutMillis(0);
        var failure = new ChannelInboundHandlerAdapter() {
            @Override
            public void exceptionCaught(ChannelHandlerContext ignored, Throwable cause) {
                ready.tryFail(cause);
            }
        };
        channel.pipeline().addLast(ssl, failure);
        ssl.handshakeFuture().addListener(done -> {
            if (!done.isSuccess()) {
                ready.tryFail(done.cause());
                return;
            }
            channel.pipeline().remove(failure);
            boolean http2 = ApplicationProtocolNames.HTTP_2.equals(ssl.applicationProtocol());
            multiplexes = http2;
            if (http2) {
                new Http2Connection(pool, channel).greet(ready);
            } else {
                ready.tryComplete(new Http1Connection(pool, channel));
            }
        });
    }
}
