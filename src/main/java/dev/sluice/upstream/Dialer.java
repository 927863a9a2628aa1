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
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.impl.VertxInternal;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Opens connections to one partner. Each looks the host name up anew, so a new address is followed. */
final class Dialer {
    private final VertxInternal vertx;
    private final Address address;
    private @Nullable Future<SslContext> tls;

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
            tls = vertx.executeBlocking(this::tlsContext, false);
        }
    }

    Address address() {
        return address;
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
        ChannelFuture connected = new Bootstrap()
                .group(loop)
                .channelFactory(vertx.transport().channelFactory(false))
                .resolver(vertx.nettyAddressResolverGroup())
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0)
                .option(ChannelOption.SO_KEEPALIVE, true)
                .handler(new ChannelInboundHandlerAdapter())
                .connect(address.host(), address.port());
        Channel channel = connected.channel();
        ready.future().onFailure(ignored -> Wire.close(channel));
        connected.addListener(done -> {
            if (!done.isSuccess()) {
                ready.tryFail(done.cause());
            } else if (context == null) {
                ready.tryComplete(new Http1Connection(pool, channel));
            } else {
                shakeHands(channel, context, pool, ready);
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
            if (ApplicationProtocolNames.HTTP_2.equals(ssl.applicationProtocol())) {
                new Http2Connection(pool, channel).greet(ready);
            } else {
                ready.tryComplete(new Http1Connection(pool, channel));
            }
        });
    }

    private SslContext tlsContext() throws Exception {
        SslContextBuilder builder = SslContextBuilder.forClient()
                .sslProvider(SslProvider.JDK)
                .endpointIdentificationAlgorithm("HTTPS")
                .applicationProtocolConfig(new ApplicationProtocolConfig(
                        ApplicationProtocolConfig.Protocol.ALPN,
                        ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                        ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                        ApplicationProtocolNames.HTTP_2,
                        ApplicationProtocolNames.HTTP_1_1));
        Endpoint.Tls files = address.tls();
        if (files.ca() != null) {
            builder.trustManager(new PemTrustOptions()
                    .addCertValue(Buffer.buffer(files.ca()))
                    .getTrustManagerFactory(vertx));
        }
        if (files.cert() != null && files.key() != null) {
            builder.keyManager(new PemKeyCertOptions()
                    .setCertValue(Buffer.buffer(files.cert()))
                    .setKeyValue(Buffer.buffer(files.key().reveal()))
                    .getKeyManagerFactory(vertx));
        }
        return builder.build();
    }
}
