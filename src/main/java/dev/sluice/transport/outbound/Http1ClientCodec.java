package dev.sluice.transport.outbound;

import dev.sluice.transport.netty.HeaderMaps;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestEncoder;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import java.nio.charset.StandardCharsets;

/** Netty's HTTP/1.1 client codec, made to keep every byte as it came. */
final class Http1ClientCodec {
    static final int MAX_HEAD = 128 * 1024;

    private Http1ClientCodec() {}

    static final class RequestEncoder extends HttpRequestEncoder {
        /** A target holds one character for each byte; Netty would write those above 127 as two. */
        @Override
        protected void encodeInitialLine(ByteBuf line, HttpRequest request) {
            line.writeCharSequence(request.method().asciiName(), StandardCharsets.US_ASCII);
            line.writeByte(' ').writeCharSequence(request.uri(), StandardCharsets.ISO_8859_1);
            line.writeCharSequence(" HTTP/1.1\r\n", StandardCharsets.US_ASCII);
        }

        @Override
        protected void encodeHeaders(HttpHeaders headers, ByteBuf head) {
            HeaderMaps.encode(headers, head);
        }
    }

    static final class ResponseDecoder extends HttpResponseDecoder {
        private boolean noBody;

        ResponseDecoder() {
            super(new HttpDecoderConfig()
                    .setMaxHeaderSize(MAX_HEAD)
                    .setMaxChunkSize(StreamingBody.WINDOW)
                    .setAllowDuplicateContentLengths(true)
                    .setStrictLineParsing(false));
        }

        /** For the answer to a HEAD or a CONNECT. */
        void expectNoBody(boolean expected) {
            noBody = expected;
        }

        /** Whether the partner sent more than its answer, which the next call must not take for its own. */
        boolean hasUnreadBytes() {
            return actualReadableBytes() > 0;
        }

        @Override
        protected HttpMessage createMessage(String[] line) {
            return new DefaultHttpResponse(
                    HttpVersion.valueOf(line[0]),
                    HttpResponseStatus.valueOf(Integer.parseInt(line[1]), line[2]),
                    HeaderMaps.validating());
        }

        @Override
        protected boolean isContentAlwaysEmpty(HttpMessage message) {
            return noBody || super.isContentAlwaysEmpty(message);
        }
    }
}
