package dev.sluice.transport.inbound;

import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.transport.channel.HopByHopHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import org.jspecify.annotations.Nullable;

/** Finds the requests that Sluice and a partner could read differently. */
final class RequestValidator {
    private RequestValidator() {}

    /** Why a request cannot be passed on, or null if it can. */
    static @Nullable Refusal validate(HttpRequest request) {
        if (request.decoderResult().isFailure()) {
            return undecodable(request.decoderResult().cause());
        }
        boolean http11 = request.protocolVersion().equals(HttpVersion.HTTP_1_1);
        if (!http11 && !request.protocolVersion().equals(HttpVersion.HTTP_1_0)) {
            return badRequest("The proxy port speaks HTTP/1.1.");
        }
        if (!HopByHopHeaders.hasUnambiguousFraming(request.headers())) {
            return badRequest("A body needs either Content-Length or Transfer-Encoding: chunked, and no other coding.");
        }
        boolean connect = request.method().equals(HttpMethod.CONNECT);
        int hosts = request.headers().getAll(HttpHeaderNames.HOST).size();
        if (hosts > 1 || (hosts == 0 && http11 && !connect)) {
            return badRequest("A request needs one Host header.");
        }
        if (connect && (HttpUtil.isTransferEncodingChunked(request) || HttpUtil.getContentLength(request, 0L) > 0)) {
            return badRequest("A CONNECT cannot have a body.");
        }
        return hasOnlyValidCharacters(request.uri())
                ? null
                : badRequest("A target cannot hold a control character or a fragment.");
    }

    static Refusal undecodable(Throwable cause) {
        if (cause instanceof TooLongHttpLineException) {
            return badRequest("The request line is longer than " + ServerCodec.MAX_LINE / 1024 + " KiB.");
        }
        if (cause instanceof TooLongHttpHeaderException) {
            return badRequest("The headers are larger than " + ServerCodec.MAX_HEADERS / 1024 + " KiB.");
        }
        return badRequest("The request is not valid HTTP/1.1.");
    }

    static Refusal badRequest(String detail) {
        return new Refusal(Problem.BAD_REQUEST, detail);
    }

    private static boolean hasOnlyValidCharacters(String target) {
        for (int i = 0; i < target.length(); i++) {
            char c = target.charAt(i);
            if (c <= ' ' || c == 0x7f || c == '#') {
                return false;
            }
        }
        return true;
    }
}
