package dev.sluice.upstream;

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
import io.vertx.core.http.impl.headers.HeadersMultiMap;
import java.nio.charset.StandardCharsets;

/** Netty's HTTP/1.1 client codec, made to keep every byte as it came. */
final class Http1 {
    static final int MAX_HEAD = 128 * 1024;

    private Http1() {}

    static final class Encoder extends HttpRequestEncoder {
        /** A target holds one character for each byte; Netty would write those above 127 as two. */
        @Override
        protected void encodeInitialLine(ByteBuf line, HttpRequest request) {
            line.writeCharSequence(request.method().asciiName(), StandardCharsets.US_ASCII);
            line.writeByte(' ').writeCharSequence(request.uri(), StandardCharsets.ISO_8859_1);
            line.writeCharSequence(" HTTP/1.1\r\n", StandardCharsets.US_ASCII);
        }

        @Override
        protected void encodeHeaders(HttpHeaders headers, ByteBuf head) {
            ((HeadersMultiMap) headers).encode(head);
        }
    }

    static final class Decoder extends HttpResponseDecoder {
        private boolean headOnly;

        Decoder() {
            super(new HttpDecoderConfig()
                    .setMaxHeaderSize(MAX_HEAD)
                    .setMaxChunkSize(LiveBody.WINDOW)
                    .setAllowDuplicateContentLengths(true)
                    .setStrictLineParsing(false));
        }

        void expect(boolean answerToHead) {
            headOnly = answerToHead;
        }

        /** False if the partner sent more than its answer, which the next call must not take for its own. */
        boolean drained() {
            return actualReadableBytes() == 0;
        }

        @Override
        protected HttpMessage createMessage(String[] line) {
            return new DefaultHttpResponse(
                    HttpVersion.valueOf(line[0]),
                    HttpResponseStatus.valueOf(Integer.parseInt(line[1]), line[2]),
                    HeadersMultiMap.httpHeaders());
        }

        @Override
        protected boolean isContentAlwaysEmpty(HttpMessage message) {
            return headOnly || super.isContentAlwaysEmpty(message);
        }
    }
}
