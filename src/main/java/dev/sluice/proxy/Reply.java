package dev.sluice.proxy;

import dev.sluice.call.Answer;
import dev.sluice.call.Body;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AsciiString;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.impl.headers.HeadersMultiMap;
import org.jspecify.annotations.Nullable;

/** Frames one answer for the caller, whatever framing it came in. */
final class Reply {
    private static final AsciiString CALL_ID = AsciiString.cached("Sluice-Call-Id");
    private static final AsciiString CONNECTION = AsciiString.cached("Connection");
    private static final AsciiString CONTENT_LENGTH = AsciiString.cached("Content-Length");
    private static final AsciiString TRANSFER_ENCODING = AsciiString.cached("Transfer-Encoding");

    private final CallerConnection connection;
    private final boolean toHead;
    private final boolean legacy;
    private boolean keepAlive;
    private boolean ending;
    private boolean written;
    private @Nullable Body streaming;
    private @Nullable CallerSink sink;

    Reply(CallerConnection connection, HttpRequest request) {
        this.connection = connection;
        this.toHead = request.method().equals(HttpMethod.HEAD);
        this.legacy = request.protocolVersion().equals(HttpVersion.HTTP_1_0);
        this.keepAlive = HttpUtil.isKeepAlive(request);
    }

    void invite() {
        connection.write(headOnly(HttpResponseStatus.CONTINUE, HeadersMultiMap.headers()));
    }

    void closeAfter() {
        keepAlive = false;
    }

    boolean toHead() {
        return toHead;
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
        if (!connection.open()) {
            answer.body().discard();
            return;
        }
        var status = answer.reason() == null
                ? HttpResponseStatus.valueOf(answer.status())
                : HttpResponseStatus.valueOf(answer.status(), answer.reason());
        HeadersMultiMap headers = answer.headers() instanceof HeadersMultiMap own ? own : copy(answer.headers());
        headers.set(CALL_ID, (CharSequence) callId);
        Buffer whole = answer.body().whole();
        boolean bodiless = toHead || answer.status() == 204 || answer.status() == 304;
        frame(headers, whole, bodiless);
        if (bodiless) {
            end(connection.writeLast(headOnly(status, headers)));
            answer.body().discard();
        } else if (whole != null && whole.length() <= CallerSink.SLICE) {
            end(connection.writeWhole(status, headers, whole));
        } else {
            connection.write(new DefaultHttpResponse(HttpVersion.HTTP_1_1, status, headers));
            stream(answer.body());
        }
    }

    void writable() {
        if (sink != null) {
            sink.writable();
        }
    }

    void callerLeft() {
        if (sink != null && streaming != null) {
            sink.close();
            streaming.discard();
        }
    }

    private void frame(HeadersMultiMap headers, @Nullable Buffer whole, boolean bodiless) {
        String declared = headers.get(HttpHeaderNames.CONTENT_LENGTH);
        if (whole != null && (!bodiless || (declared == null && whole.length() > 0))) {
            String length = Integer.toString(whole.length());
            if (!length.equals(declared)) {
                headers.set(CONTENT_LENGTH, (CharSequence) length);
            }
        } else if (!bodiless && declared == null && legacy) {
            keepAlive = false;
        } else if (!bodiless && declared == null) {
            headers.set(TRANSFER_ENCODING, (CharSequence) "chunked");
        }
        keepAlive &= !connection.draining();
        if (!keepAlive || legacy) {
            headers.set(CONNECTION, (CharSequence) (keepAlive ? "keep-alive" : "close"));
        }
    }

    private void stream(Body body) {
        CallerSink to = new CallerSink(connection);
        sink = to;
        streaming = body;
        body.pipeTo(to).compose(ignored -> to.end()).onComplete(piped -> {
            if (piped.succeeded()) {
                end(connection.writeLast(LastHttpContent.EMPTY_LAST_CONTENT));
            } else {
                // Where the connection's end marks the body's, only a reset tells a cut answer from a whole one.
                connection.cut(legacy);
            }
        });
    }

    private void end(ChannelFuture last) {
        ending = true;
        if (last.isSuccess()) {
            written = true;
            connection.proceed();
        } else {
            connection.awaitReader();
            last.addListener(done -> {
                written = done.isSuccess();
                if (written) {
                    connection.proceed();
                } else {
                    connection.cut(false);
                }
            });
        }
    }

    private static HeadersMultiMap copy(MultiMap headers) {
        return (HeadersMultiMap) HeadersMultiMap.headers().addAll(headers);
    }

    private static DefaultFullHttpResponse headOnly(HttpResponseStatus status, HeadersMultiMap headers) {
        return new DefaultFullHttpResponse(
                HttpVersion.HTTP_1_1, status, Unpooled.EMPTY_BUFFER, headers, EmptyHttpHeaders.INSTANCE);
    }
}
