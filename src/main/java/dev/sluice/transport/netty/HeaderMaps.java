package dev.sluice.transport.netty;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaders;
import io.vertx.core.MultiMap;
import io.vertx.core.http.impl.HttpUtils;
import io.vertx.core.http.impl.headers.HeadersMultiMap;

/**
 * Header maps that are Netty's {@link HttpHeaders} and Vert.x's {@link MultiMap} at once. The codecs and the stages
 * share one such map for each message, so headers are not copied between them.
 */
public final class HeaderMaps {
    private HeaderMaps() {}

    /** A map that rejects names and values which HTTP forbids, for headers read from a socket. */
    public static HttpHeaders validating() {
        return HeadersMultiMap.httpHeaders();
    }

    /** A map for headers that have already been validated. */
    public static HttpHeaders trusting() {
        return HeadersMultiMap.headers();
    }

    /** The same map if it was made here, else a copy. */
    public static MultiMap toVertx(HttpHeaders headers) {
        if (headers instanceof HeadersMultiMap both) {
            return both;
        }
        HeadersMultiMap copy = HeadersMultiMap.headers();
        headers.forEach(header -> copy.add(header.getKey(), header.getValue()));
        return copy;
    }

    /** The same map if it was made here or by {@link MultiMap#caseInsensitiveMultiMap}, else a copy. */
    public static HttpHeaders toNetty(MultiMap headers) {
        return headers instanceof HeadersMultiMap both
                ? both
                : (HeadersMultiMap) HeadersMultiMap.headers().addAll(headers);
    }

    /** Writes a map that was made here as HTTP/1.1 header lines, one byte for each character. */
    public static void encode(HttpHeaders headers, ByteBuf out) {
        ((HeadersMultiMap) headers).encode(out);
    }

    /** The {@code timeout} of a {@code Keep-Alive} value in seconds, or a negative number if it has none. */
    public static int keepAliveSeconds(String value) {
        return HttpUtils.parseKeepAliveHeaderTimeout(value);
    }
}
