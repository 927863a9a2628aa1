package dev.sluice.proxy;

import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.upstream.Wire;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import org.jspecify.annotations.Nullable;

/** Finds the requests that Sluice and a partner could read differently. */
final class Syntax {
    private Syntax() {}

    /** Why a request cannot be passed on, or null if it can. */
    static @Nullable Refusal fault(HttpRequest request) {
        if (request.decoderResult().isFailure()) {
            return undecodable(request.decoderResult().cause());
        }
        boolean current = request.protocolVersion().equals(HttpVersion.HTTP_1_1);
        if (!current && !request.protocolVersion().equals(HttpVersion.HTTP_1_0)) {
            return bad("The proxy port speaks HTTP/1.1.");
        }
        if (!Wire.plainlyFramed(request.headers())) {
            return bad("A body needs either Content-Length or Transfer-Encoding: chunked, and no other coding.");
        }
        int hosts = request.headers().getAll(HttpHeaderNames.HOST).size();
        if (hosts > 1 || (hosts == 0 && current)) {
            return bad("A request needs one Host header.");
        }
        if (!request.uri().startsWith("/") || request.method().equals(HttpMethod.CONNECT)) {
            return bad("Sluice is not a forward proxy: use /<upstream> on this port as the partner's base URL.");
        }
        return isPlain(request.uri()) ? null : bad("A target cannot hold a control character or a fragment.");
    }

    static Refusal undecodable(Throwable cause) {
        if (cause instanceof TooLongHttpLineException) {
            return bad("The request line is longer than " + ServerCodec.MAX_LINE / 1024 + " KiB.");
        }
        if (cause instanceof TooLongHttpHeaderException) {
            return bad("The headers are larger than " + ServerCodec.MAX_HEADERS / 1024 + " KiB.");
        }
        return bad("The request is not valid HTTP/1.1.");
    }

    static Refusal bad(String detail) {
        return new Refusal(Problem.BAD_REQUEST, detail);
    }

    private static boolean isPlain(String target) {
        for (int i = 0; i < target.length(); i++) {
            char c = target.charAt(i);
            if (c <= ' ' || c == 0x7f || c == '#') {
                return false;
            }
        }
        return true;
    }
}
