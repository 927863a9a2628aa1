package dev.sluice.proxy;

import dev.sluice.upstream.Wire;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.impl.headers.HeadersMultiMap;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Netty's HTTP/1.1 server codec, on the header map that the stages use, so that nothing is copied. */
final class ServerCodec {
    static final int MAX_LINE = 16 * 1024;
    static final int MAX_HEADERS = 32 * 1024;

    private static final int CRLF = ('\r' << 8) | '\n';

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
        private static final int USUAL_HEAD = 512;

        private @Nullable ChannelHandlerContext place;
        private boolean headOnly;

        @Override
        public void handlerAdded(ChannelHandlerContext context) {
            place = context;
        }

        /** Writes a framed answer from one buffer. Netty's own way takes two, and a copy of the body besides. */
        ChannelFuture writeWhole(HttpResponseStatus status, HeadersMultiMap headers, Buffer body) {
            ChannelHandlerContext context = Objects.requireNonNull(place);
            ByteBuf bytes = context.alloc().ioBuffer(USUAL_HEAD + body.length());
            bytes.writeCharSequence("HTTP/1.1 ", StandardCharsets.ISO_8859_1);
            bytes.writeCharSequence(status.codeAsText(), StandardCharsets.ISO_8859_1);
            bytes.writeByte(' ').writeCharSequence(status.reasonPhrase(), StandardCharsets.ISO_8859_1);
            headers.encode(bytes.writeShort(CRLF));
            return context.writeAndFlush(bytes.writeShort(CRLF).writeBytes(Wire.view(body)));
        }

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
