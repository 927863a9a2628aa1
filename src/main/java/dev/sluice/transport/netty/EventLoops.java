package dev.sluice.transport.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.EventLoop;
import io.netty.resolver.AddressResolver;
import io.vertx.core.Context;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.impl.ContextInternal;
import io.vertx.core.impl.VertxInternal;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/** Joins Vert.x's contexts to the Netty event loops beneath them, so that a call stays on one thread throughout. */
public final class EventLoops {
    private EventLoops() {}

    /** A new context on the next event loop, whichever thread asks. */
    public static Context newContext(Vertx vertx) {
        return ((VertxInternal) vertx).createEventLoopContext();
    }

    /** One new context on each event loop. */
    public static List<Context> newContextOnEach(Vertx vertx) {
        VertxInternal internal = (VertxInternal) vertx;
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        List<Context> contexts = new ArrayList<>();
        for (var loop : internal.getEventLoopGroup()) {
            contexts.add(internal.createEventLoopContext((EventLoop) loop, null, loader));
        }
        return contexts;
    }

    public static EventLoop of(Context context) {
        return ((ContextInternal) context).nettyEventLoop();
    }

    /** Runs {@code handler} at once with {@code context} as the current one. The caller is on that context's thread. */
    public static <T> void dispatch(Context context, T event, Handler<T> handler) {
        ((ContextInternal) context).dispatch(event, handler);
    }

    /** Runs {@code task} on {@code context} after at least 1 ms. The result is for {@link Vertx#cancelTimer}. */
    public static long setTimer(Context context, long delayMillis, Runnable task) {
        return ((ContextInternal) context).setTimer(Math.max(1, delayMillis), ignored -> task.run());
    }

    /** A server whose connections are spread over Vert.x's event loops. */
    public static ServerBootstrap serverBootstrap(Vertx vertx) {
        VertxInternal internal = (VertxInternal) vertx;
        return new ServerBootstrap()
                .group(internal.getAcceptorEventLoopGroup(), internal.getEventLoopGroup())
                .channelFactory(internal.transport().serverChannelFactory(false));
    }

    /** A client on {@code loop}, for addresses that are already resolved. */
    public static Bootstrap clientBootstrap(Vertx vertx, EventLoop loop) {
        return new Bootstrap()
                .group(loop)
                .channelFactory(((VertxInternal) vertx).transport().channelFactory(false))
                .disableResolver();
    }

    /** Vert.x's asynchronous DNS resolver, with its cache. */
    public static AddressResolver<InetSocketAddress> resolver(Vertx vertx, EventLoop loop) {
        return ((VertxInternal) vertx).nettyAddressResolverGroup().getResolver(loop);
    }
}
