package dev.sluice.transport.outbound;

import dev.sluice.core.BufferBudget;
import dev.sluice.core.Message;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.PartnerTransport;
import dev.sluice.policy.model.Endpoint;
import dev.sluice.status.ConnectionStatus;
import dev.sluice.transport.netty.EventLoops;
import dev.sluice.transport.netty.HeaderMaps;
import dev.sluice.transport.netty.NettyBuffers;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.AsciiString;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpMethod;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A partner as one policy describes it: the connections to it, and how a message is addressed to it. */
public final class PartnerClient implements PartnerTransport {
    private static final AsciiString HOST = AsciiString.cached("Host");
    private static final AsciiString CONTENT_LENGTH = AsciiString.cached("Content-Length");

    private final Endpoint endpoint;
    private final BufferBudget budget;
    private final PartnerConnector connector;
    private final Map<EventLoop, ConnectionPool> pools;
    private final AsciiString authority;
    private final String basePath;
    private final String prefix;
    private final List<Map.Entry<AsciiString, AsciiString>> injected = new ArrayList<>();

    /** Takes over the connections of {@code previous} if its connect settings are the same. Others close when idle. */
    public PartnerClient(Vertx vertx, BufferBudget budget, Endpoint endpoint, @Nullable PartnerClient previous) {
        this.endpoint = endpoint;
        this.budget = budget;
        var settings = PartnerConnector.ConnectSettings.of(endpoint);
        if (previous != null && previous.connector.settings().equals(settings)) {
            connector = previous.connector;
            pools = previous.pools;
        } else {
            connector = new PartnerConnector(vertx, settings);
            pools = new ConcurrentHashMap<>();
        }
        URI url = URI.create(endpoint.url().toASCIIString());
        authority = new AsciiString(url.getRawAuthority());
        basePath = url.getRawPath().isEmpty() ? "/" : url.getRawPath();
        prefix = basePath.endsWith("/") ? basePath.substring(0, basePath.length() - 1) : basePath;
        endpoint.headers()
                .forEach((name, value) -> injected.add(
                        Map.entry(new AsciiString(name), new AsciiString(value.reveal(), StandardCharsets.UTF_8))));
    }

    @Override
    public Endpoint endpoint() {
        return endpoint;
    }

    @Override
    public Future<Exchange> connect(Call call) {
        Context context = call.context();
        ConnectionReuse reuse = reuseFor(call);
        Future<PartnerStream> acquired = pool(EventLoops.of(context)).acquire(reuse);
        if (acquired.succeeded()) {
            return Future.succeededFuture(new OutboundExchange(this, acquired.result(), reuse, context, budget));
        }
        Promise<Exchange> exchange = Promise.promise();
        acquired.onComplete(
                stream -> EventLoops.dispatch(
                        context, new OutboundExchange(this, stream, reuse, context, budget), exchange::complete),
                cause -> EventLoops.dispatch(context, cause, exchange::fail));
        return exchange.future();
    }

    ConnectionStatus status() {
        return connector.status();
    }

    private static ConnectionReuse reuseFor(Call call) {
        if (call.trace().unprocessedWrites() >= 2) {
            return ConnectionReuse.NONE;
        }
        if (call.trace().writes() > 0) {
            return ConnectionReuse.UNSUSPECTED;
        }
        // A key or a lock gives the call a guard of its own, and then even a GET cannot simply be repeated.
        HttpMethod method = call.message().method();
        boolean reads =
                method.equals(HttpMethod.GET) || method.equals(HttpMethod.HEAD) || method.equals(HttpMethod.OPTIONS);
        return reads && call.guards().isEmpty() ? ConnectionReuse.ANY : ConnectionReuse.RECENT;
    }

    private ConnectionPool pool(EventLoop loop) {
        ConnectionPool pool = pools.get(loop);
        return pool != null ? pool : pools.computeIfAbsent(loop, absent -> new ConnectionPool(connector, loop));
    }

    FullHttpRequest request(Message message) {
        HttpHeaders headers = HeaderMaps.trusting().add(HOST, authority);
        for (Map.Entry<String, String> header : message.headers()) {
            headers.add(header.getKey(), header.getValue());
        }
        for (var header : injected) {
            headers.set(header.getKey(), header.getValue());
        }
        // A wrong Content-Length would make the partner misread where the next request on the connection begins.
        String length = Integer.toString(message.body().length());
        if (!length.equals(Objects.requireNonNullElse(headers.get(HttpHeaderNames.CONTENT_LENGTH), "0"))) {
            headers.set(CONTENT_LENGTH, length);
        }
        String target = message.target();
        return new DefaultFullHttpRequest(
                HttpVersion.HTTP_1_1,
                message.method().toNetty(),
                (target.startsWith("/") ? prefix : basePath).concat(target),
                NettyBuffers.view(message.body()),
                headers,
                EmptyHttpHeaders.INSTANCE);
    }
}
