package dev.sluice.transport.inbound;

import dev.sluice.policy.PolicyWatcher;
import dev.sluice.runtime.PolicyRuntime;
import dev.sluice.transport.netty.EventLoops;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The proxy ports. They are Netty's HTTP codec on Vert.x's event loops, with no server in between: a router rejects
 * targets that partners accept, and Vert.x's own server and client re-encode some bytes and queue pipelined requests
 * without bound.
 */
@Singleton
public final class ProxyServer {
    private static final Logger LOG = Logger.getLogger(ProxyServer.class);

    private final Vertx vertx;
    private final ServerTls tls;
    private final String host;
    private final int port;
    private final OptionalInt tlsPort;
    private final Map<EventLoop, ProxyEventLoop> loops = new HashMap<>();
    private volatile @Nullable Channel listener;
    private volatile @Nullable Channel tlsListener;

    @Inject
    ProxyServer(
            Vertx vertx,
            ProxyState state,
            ServerTls tls,
            @ConfigProperty(name = "sluice.proxy.host", defaultValue = "127.0.0.1") String host,
            @ConfigProperty(name = "sluice.proxy.port", defaultValue = "8080") int port,
            @ConfigProperty(name = "sluice.proxy.tls-port") OptionalInt tlsPort) {
        this.vertx = vertx;
        this.tls = tls;
        this.host = host;
        this.port = port;
        this.tlsPort = tlsPort;
        for (Context context : EventLoops.newContextOnEach(vertx)) {
            loops.put(EventLoops.of(context), new ProxyEventLoop(state, context));
        }
    }

    void start(@Observes StartupEvent ignored, PolicyWatcher policies, PolicyRuntime runtime) {
        Future<Boolean> inForce = policies.applyWith((policy, change) -> {
            tls.prepare(policy.tls(), change);
            runtime.prepare(policy, change);
            if (tlsPort.isPresent() && policy.tls() == null) {
                LOG.warn("SLUICE_PROXY_TLS_PORT is set, but the policy has no top-level tls, so every handshake fails");
            }
        });
        // The ports open only once the first policy is in force.
        if (!inForce.toCompletionStage().toCompletableFuture().join()) {
            Quarkus.asyncExit(2);
            return;
        }
        // The plain port is last, since the replica is ready as soon as that is open.
        if (tlsPort.isPresent()) {
            tlsListener = listen(tlsPort.getAsInt(), true);
        }
        if (tlsPort.isEmpty() || tlsListener != null) {
            listener = listen(port, false);
        }
        if (listener == null) {
            Quarkus.asyncExit(1);
        }
    }

    /** Where the plain port is bound; null until it is, or if it could not be. */
    public @Nullable InetSocketAddress address() {
        Channel open = listener;
        return open == null ? null : (InetSocketAddress) open.localAddress();
    }

    Collection<ProxyEventLoop> loops() {
        return loops.values();
    }

    void stopListening() {
        Stream.of(listener, tlsListener)
                .filter(Objects::nonNull)
                .forEach(open -> open.close().awaitUninterruptibly());
    }

    /** Logs why and gives null if the port cannot be opened. */
    private @Nullable Channel listen(int on, boolean secure) {
        ChannelFuture bound = EventLoops.serverBootstrap(vertx)
                .option(ChannelOption.SO_REUSEADDR, true)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        new CallerConnection(Objects.requireNonNull(loops.get(channel.eventLoop())), channel, tls)
                                .install(secure);
                    }
                })
                .bind(host, on)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            String setting = secure ? "SLUICE_PROXY_TLS_PORT" : "SLUICE_PROXY_PORT";
            LOG.errorf("Cannot listen on %s:%d (SLUICE_PROXY_HOST, %s): %s", host, on, setting, bound.cause());
            return null;
        }
        // Not infof: formatting a number loads a locale, which costs the binary 3 ms of its start.
        LOG.info("Proxying on " + (secure ? "https://" : "http://") + host + ":" + on);
        return bound.channel();
    }
}
