package dev.sluice.upstream;

import dev.sluice.call.Message;
import dev.sluice.policy.Endpoint;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.AsciiString;
import io.vertx.core.Vertx;
import io.vertx.core.http.impl.headers.HeadersMultiMap;
import io.vertx.core.impl.ContextInternal;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A partner as one policy describes it: the connections to it, and how a message is addressed to it. */
final class Destination {
    private static final AsciiString HOST = AsciiString.cached("Host");
    private static final AsciiString CONTENT_LENGTH = AsciiString.cached("Content-Length");

    private final Dialer dialer;
    private final Map<EventLoop, Pool> pools;
    private final AsciiString authority;
    private final String basePath;
    private final String prefix;
    private final List<Map.Entry<AsciiString, AsciiString>> injected = new ArrayList<>();

    /** Takes over the connections of {@code earlier} if they lead to the same place. Others idle out. */
    Destination(Vertx vertx, Endpoint endpoint, @Nullable Destination earlier) {
        Dialer.Address address = Dialer.Address.of(endpoint);
        if (earlier != null && earlier.dialer.address().equals(address)) {
            dialer = earlier.dialer;
            pools = earlier.pools;
        } else {
            dialer = new Dialer(vertx, address);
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

    Pool pool(ContextInternal context) {
        Pool pool = pools.get(context.nettyEventLoop());
        return pool != null ? pool : pools.computeIfAbsent(context.nettyEventLoop(), loop -> new Pool(dialer, loop));
    }

    FullHttpRequest request(Message message) {
        HeadersMultiMap headers = HeadersMultiMap.headers().add(HOST, (CharSequence) authority);
        for (Map.Entry<String, String> header : message.headers()) {
            headers.add(header.getKey(), header.getValue());
        }
        for (var header : injected) {
            headers.set(header.getKey(), (CharSequence) header.getValue());
        }
        // The length is the one header that decides where the partner takes the next call to begin.
        String length = Integer.toString(message.body().length());
        if (!length.equals(Objects.requireNonNullElse(headers.get(HttpHeaderNames.CONTENT_LENGTH), "0"))) {
            headers.set(CONTENT_LENGTH, (CharSequence) length);
        }
        String target = message.target();
        return new DefaultFullHttpRequest(
                HttpVersion.HTTP_1_1,
                message.method().toNetty(),
                (target.startsWith("/") ? prefix : basePath).concat(target),
                Wire.view(message.body()),
                headers,
                EmptyHttpHeaders.INSTANCE);
    }
}
