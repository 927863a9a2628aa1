package dev.sluice.proxy;

import dev.sluice.call.Coordinator;
import dev.sluice.policy.Policies;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.impl.VertxInternal;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The proxy port. It is Netty's HTTP codec on Vert.x's event loops, with no server in between: a router rejects targets
 * that partners accept, and Vert.x's own server and client re-encode some bytes and queue pipelined requests without
 * bound.
 */
@Singleton
public final class ProxyServer {
    private static final Logger LOG = Logger.getLogger(ProxyServer.class);

    private final VertxInternal vertx;
    private final Edge edge;
    private final String host;
    private final int port;
    private final Map<EventLoop, Worker> workers = new HashMap<>();
    private volatile @Nullable Channel listener;

    @Inject
    ProxyServer(
            Vertx vertx,
            Edge edge,
            @ConfigProperty(name = "sluice.proxy.host", defaultValue = "127.0.0.1") String host,
            @ConfigProperty(name = "sluice.proxy.port", defaultValue = "8080") int port) {
        this.vertx = (VertxInternal) vertx;
        this.edge = edge;
        this.host = host;
        this.port = port;
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        for (var executor : this.vertx.getEventLoopGroup()) {
            EventLoop loop = (EventLoop) executor;
            workers.put(loop, new Worker(edge, this.vertx.createEventLoopContext(loop, null, loader)));
        }
    }

    void start(@Observes StartupEvent ignored, Policies policies, Coordinator coordinator) {
        policies.onChange(edge::load);
        // The port opens once the coordinator has built the first routes.
        coordinator
                .submit(() -> Future.succeededFuture(edge.routing()))
                .toCompletionStage()
                .toCompletableFuture()
                .join();
        ChannelFuture bound = bootstrap().bind(host, port).awaitUninterruptibly();
        if (bound.isSuccess()) {
            listener = bound.channel();
            // Not infof: formatting a number loads a locale, which costs the binary 3 ms of its start.
            LOG.info("Proxying on http://" + host + ":" + port);
        } else {
            LOG.errorf("Cannot listen on %s:%d (SLUICE_PROXY_HOST, SLUICE_PROXY_PORT): %s", host, port, bound.cause());
            Quarkus.asyncExit(1);
        }
    }

    /** Where the port is bound; null until it is, or if it could not be. */
    public @Nullable InetSocketAddress address() {
        Channel open = listener;
        return open == null ? null : (InetSocketAddress) open.localAddress();
    }

    Collection<Worker> workers() {
        return workers.values();
    }

    void stopListening() {
        Channel open = listener;
        if (open != null) {
            open.close().awaitUninterruptibly();
        }
    }

    private ServerBootstrap bootstrap() {
        return new ServerBootstrap()
                .group(vertx.getAcceptorEventLoopGroup(), vertx.getEventLoopGroup())
                .channelFactory(vertx.transport().serverChannelFactory(false))
                .option(ChannelOption.SO_REUSEADDR, true)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        new CallerConnection(Objects.requireNonNull(workers.get(channel.eventLoop())), channel)
                                .install();
                    }
                });
    }
}
