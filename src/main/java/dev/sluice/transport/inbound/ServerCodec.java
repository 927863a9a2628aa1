package dev.sluice.transport.inbound;

import dev.sluice.transport.netty.HeaderMaps;
import dev.sluice.transport.netty.NettyBuffers;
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
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Netty's HTTP/1.1 server codec, on the header map that the stages use, so that nothing is copied. */
final class ServerCodec {
    static final int MAX_LINE = 16 * 1024;
    static final int MAX_HEADERS = 32 * 1024;

    private static final int CRLF = ('\r' << 8) | '\n';

    private ServerCodec() {}

    static final class RequestDecoder extends HttpRequestDecoder {
        private final Runnable onBytes;

        RequestDecoder(Runnable onBytes) {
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
                    HttpVersion.valueOf(line[2]), HttpMethod.valueOf(line[0]), line[1], HeaderMaps.validating());
        }

        @Override
        protected HttpMessage createInvalidMessage() {
            return new DefaultHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, "*", HeaderMaps.validating());
        }
    }

    static final class ResponseEncoder extends HttpResponseEncoder {
        private static final int TYPICAL_HEAD_BYTES = 512;

        private @Nullable ChannelHandlerContext ownContext;
        private boolean noBody;

        @Override
        public void handlerAdded(ChannelHandlerContext context) {
            ownContext = context;
        }

        /** Writes a whole answer from one buffer, where Netty's encoder would take two and copy the body once more. */
        ChannelFuture writeWhole(HttpResponseStatus status, HttpHeaders headers, Buffer body) {
            ChannelHandlerContext context = Objects.requireNonNull(ownContext);
            ByteBuf bytes = context.alloc().ioBuffer(TYPICAL_HEAD_BYTES + body.length());
            bytes.writeCharSequence("HTTP/1.1 ", StandardCharsets.ISO_8859_1);
            bytes.writeCharSequence(status.codeAsText(), StandardCharsets.ISO_8859_1);
            bytes.writeByte(' ').writeCharSequence(status.reasonPhrase(), StandardCharsets.ISO_8859_1);
            HeaderMaps.encode(headers, bytes.writeShort(CRLF));
            return context.writeAndFlush(bytes.writeShort(CRLF).writeBytes(NettyBuffers.view(body)));
        }

        /** For the answer to a HEAD. */
        void expectNoBody(boolean expected) {
            noBody = expected;
        }

        @Override
        protected boolean isContentAlwaysEmpty(HttpResponse response) {
            return noBody || super.isContentAlwaysEmpty(response);
        }

        @Override
        protected void encodeHeaders(HttpHeaders headers, ByteBuf head) {
            HeaderMaps.encode(headers, head);
        }
    }
}
