package dev.sluice.upstream;

import dev.sluice.call.Answer;
import dev.sluice.call.Body;
import dev.sluice.call.BufferBudget;
import dev.sluice.call.Call;
import dev.sluice.call.Permit;
import dev.sluice.call.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http2.HttpConversionUtil.ExtensionHeaderNames;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.impl.headers.HeadersMultiMap;
import io.vertx.core.impl.ContextInternal;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One attempt, from taking a connection to the answer's last byte. The answer goes up once the bytes that came with its
 * head are read, so a small one is whole by then and needs no stream.
 */
final class Exchange {
    private static final Buffer NOTHING = Buffer.buffer(0);

    private final Call call;
    private final ContextInternal context;
    private final BufferBudget budget;
    private final UniEmitter<? super Answer> result;
    private @Nullable Lane lane;
    private @Nullable HttpResponse head;
    private @Nullable Buffer early;
    private @Nullable LiveBody body;

    Exchange(Call call, BufferBudget budget, UniEmitter<? super Answer> result) {
        this.call = call;
        this.context = (ContextInternal) call.context();
        this.budget = budget;
        this.result = result;
    }

    void start(Destination destination, long timeoutMillis) {
        // After a failed attempt, any other kept connection is suspect too.
        Future<Lane> taken = destination.pool(context).take(call.trace().writes() > 0);
        if (taken.succeeded()) {
            write(taken.result(), destination, timeoutMillis);
        } else {
            taken.onComplete(
                    ready -> context.dispatch(ready, it -> write(it, destination, timeoutMillis)),
                    cause -> failed(Failures.unreachable(cause)));
        }
    }

    private void write(Lane ready, Destination destination, long timeoutMillis) {
        if (call.presence().gone()) {
            ready.giveBack();
            result.fail(Refusal.callerLeft());
            return;
        }
        var request = destination.request(call.message());
        if (!call.permit().spend()) {
            ready.giveBack();
            result.fail(new Permit.Lapsed());
            return;
        }
        lane = ready;
        call.presence().onGone(() -> ready.abort(Refusal.callerLeft().unknown()));
        call.trace().writing();
        ready.send(this, request, timeoutMillis);
    }

    void head(HttpResponse received) {
        head = received;
    }

    void piece(ByteBuf bytes) {
        if (body != null) {
            context.dispatch(Wire.append(null, bytes), body::add);
        } else {
            early = Wire.append(early, bytes);
            if (early.length() > LiveBody.WINDOW) {
                caughtUp();
            }
        }
    }

    void last(ByteBuf bytes) {
        if (body != null) {
            context.dispatch(Wire.append(null, bytes), body::end);
        } else {
            Buffer whole = bytes.isReadable() ? Wire.append(early, bytes) : early;
            answer(Body.of(whole == null ? NOTHING : whole));
        }
    }

    /** All that the partner has sent so far is read, and the body goes on. */
    void caughtUp() {
        if (body == null) {
            body = new LiveBody(Objects.requireNonNull(lane), budget);
            if (early != null) {
                body.add(early);
                early = null;
            }
            answer(body);
        }
    }

    void failed(Refusal why) {
        if (body != null) {
            context.dispatch(why, body::cut);
        } else {
            call.presence().onGone(null);
            context.dispatch(why, result::fail);
        }
    }

    private void answer(Body content) {
        HttpResponse received = Objects.requireNonNull(head);
        Wire.strip(received.headers());
        HeadersMultiMap headers;
        if (received.headers() instanceof HeadersMultiMap decoded) {
            headers = decoded;
        } else {
            headers = HeadersMultiMap.headers();
            received.headers().forEach(header -> headers.add(header.getKey(), header.getValue()));
            headers.remove(ExtensionHeaderNames.STREAM_ID.text());
        }
        call.presence().onGone(null);
        context.dispatch(
                new Answer(received.status().code(), received.status().reasonPhrase(), headers, content),
                result::complete);
    }
}
