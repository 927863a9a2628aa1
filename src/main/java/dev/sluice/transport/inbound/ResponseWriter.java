package dev.sluice.transport.inbound;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.transport.netty.HeaderMaps;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AsciiString;
import io.vertx.core.buffer.Buffer;
import org.jspecify.annotations.Nullable;

/** Frames one answer for the caller, whatever framing it came in. */
final class ResponseWriter {
    private static final AsciiString CALL_ID = AsciiString.cached("Sluice-Call-Id");
    private static final AsciiString CONNECTION = AsciiString.cached("Connection");
    private static final AsciiString CONTENT_LENGTH = AsciiString.cached("Content-Length");
    private static final AsciiString TRANSFER_ENCODING = AsciiString.cached("Transfer-Encoding");

    private final CallerConnection connection;
    private final boolean answersHead;
    private final boolean http10;
    private boolean keepAlive;
    private boolean ending;
    private boolean written;
    private @Nullable Body streaming;
    private @Nullable CallerBodyStream sink;

    ResponseWriter(CallerConnection connection, HttpRequest request) {
        this.connection = connection;
        this.answersHead = request.method().equals(HttpMethod.HEAD);
        this.http10 = request.protocolVersion().equals(HttpVersion.HTTP_1_0);
        this.keepAlive = HttpUtil.isKeepAlive(request);
    }

    void sendContinue() {
        connection.write(headOnly(HttpResponseStatus.CONTINUE, HeaderMaps.trusting()));
    }

    void closeAfter() {
        keepAlive = false;
    }

    boolean answersHead() {
        return answersHead;
    }

    boolean keepAlive() {
        return keepAlive;
    }

    /** Whether the channel has been given the last byte. */
    boolean ending() {
        return ending;
    }

    /** Whether the last byte has left this process. */
    boolean written() {
        return written;
    }

    void send(Answer answer, String callId) {
        if (!connection.isOpen()) {
            answer.body().discard();
            return;
        }
        var status = answer.reason() == null
                ? HttpResponseStatus.valueOf(answer.status())
                : HttpResponseStatus.valueOf(answer.status(), answer.reason());
        HttpHeaders headers = HeaderMaps.toNetty(answer.headers());
        headers.set(CALL_ID, callId);
        Buffer whole = answer.body().whole();
        boolean bodiless = answersHead || answer.status() == 204 || answer.status() == 304;
        frame(headers, whole, bodiless);
        if (bodiless) {
            end(connection.writeLast(headOnly(status, headers)));
            answer.body().discard();
        } else if (whole != null && whole.length() <= CallerBodyStream.SLICE) {
            end(connection.writeWhole(status, headers, whole));
        } else {
            connection.write(new DefaultHttpResponse(HttpVersion.HTTP_1_1, status, headers));
            stream(answer.body());
        }
    }

    void onWritable() {
        if (sink != null) {
            sink.onWritable();
        }
    }

    void callerLeft() {
        if (sink != null && streaming != null) {
            sink.close();
            streaming.discard();
        }
    }

    private void frame(HttpHeaders headers, @Nullable Buffer whole, boolean bodiless) {
        String declared = headers.get(HttpHeaderNames.CONTENT_LENGTH);
        if (whole != null && (!bodiless || (declared == null && whole.length() > 0))) {
            String length = Integer.toString(whole.length());
            if (!length.equals(declared)) {
                headers.set(CONTENT_LENGTH, length);
            }
        } else if (!bodiless && declared == null && http10) {
            keepAlive = false;
        } else if (!bodiless && declared == null) {
            headers.set(TRANSFER_ENCODING, "chunked");
        }
        keepAlive &= !connection.draining();
        if (!keepAlive || http10) {
            headers.set(CONNECTION, (keepAlive ? "keep-alive" : "close"));
        }
    }

    private void stream(Body body) {
        CallerBodyStream to = new CallerBodyStream(connection);
        sink = to;
        streaming = body;
        body.pipeTo(to).compose(ignored -> to.end()).onComplete(piped -> {
            if (piped.succeeded()) {
                end(connection.writeLast(LastHttpContent.EMPTY_LAST_CONTENT));
            } else if (http10) {
                // HTTP/1.0 may end a body by closing, so only a reset tells a partial answer from a whole one.
                connection.reset();
            } else {
                connection.close();
            }
        });
    }

    private void end(ChannelFuture last) {
        ending = true;
        if (last.isSuccess()) {
            written = true;
            connection.proceed();
        } else {
            connection.startWriteTimeout();
            last.addListener(done -> {
                written = done.isSuccess();
                if (written) {
                    connection.proceed();
                } else {
                    connection.close();
                }
            });
        }
    }

    private static DefaultFullHttpResponse headOnly(HttpResponseStatus status, HttpHeaders headers) {
        return new DefaultFullHttpResponse(
                HttpVersion.HTTP_1_1, status, Unpooled.EMPTY_BUFFER, headers, EmptyHttpHeaders.INSTANCE);
    }
}
