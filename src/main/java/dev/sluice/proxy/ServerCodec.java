package dev.sluice.proxy;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpVersion;
import io.vertx.core.http.impl.headers.HeadersMultiMap;

/** Netty's HTTP/1.1 server codec, on the header map that the stages use, so that nothing is copied. */
final class ServerCodec {
    static final int MAX_LINE = 16 * 1024;
    static final int MAX_HEADERS = 32 * 1024;

    private ServerCodec() {}

    static final class Decoder extends HttpRequestDecoder {
        private final Runnable onBytes;

        Decoder(Runnable onBytes) {
            super(new HttpDecoderConfig()
                    .setMaxInitialLineLength(MAX_LINE)
                    .setMaxHeaderSize(MAX_HEADERS)
                    .setMaxChunkSize(64 * 1024));
            this.onBytes = onBytes;
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) throws Exception {
            onBytes.run();
            super.channelRead(context, bytes);
        }

        @Override
        protected HttpMessage createMessage(String[] line) {
            return new DefaultHttpRequest(
                    HttpVersion.valueOf(line[2]), HttpMethod.valueOf(line[0]), line[1], HeadersMultiMap.httpHeaders());
        }

        @Override
        protected HttpMessage createInvalidMessage() {
            return new DefaultHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, "*", HeadersMultiMap.httpHeaders());
        }
    }

    static final class Encoder extends HttpResponseEncoder {
        private boolean headOnly;

        void expect(boolean answerToHead) {
            headOnly = answerToHead;
        }

        @Override
        protected boolean isContentAlwaysEmpty(HttpResponse response) {
            return headOnly || super.isContentAlwaysEmpty(response);
        }

        @Override
        protected void encodeHeaders(HttpHeaders headers, ByteBuf head) {
            ((HeadersMultiMap) headers).encode(head);
        }
    }
}
