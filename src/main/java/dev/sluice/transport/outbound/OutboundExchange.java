package dev.sluice.transport.outbound;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.BufferBudget;
import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.FailureKind;
import dev.sluice.pipeline.PartnerTransport;
import dev.sluice.transport.channel.HopByHopHeaders;
import dev.sluice.transport.netty.EventLoops;
import dev.sluice.transport.netty.HeaderMaps;
import dev.sluice.transport.netty.NettyBuffers;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http2.HttpConversionUtil.ExtensionHeaderNames;
import io.vertx.core.Context;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One request and its answer, from the write to the answer's last byte. The answer is reported once the bytes that
 * came with its head are read, so a small one is whole by then and needs no stream.
 */
final class OutboundExchange implements PartnerTransport.Exchange {
    private static final Buffer NO_BODY = Buffer.buffer(0);

    private final PartnerClient client;
    private final PartnerStream stream;
    private final ConnectionReuse reuse;
    private final Context context;
    private final BufferBudget budget;
    private Consumer<AttemptResult> listener = result -> {};

    private @Nullable HttpResponse head;
    private @Nullable Buffer firstBytes;
    private @Nullable StreamingBody body;

    OutboundExchange(
            PartnerClient client, PartnerStream stream, ConnectionReuse reuse, Context context, BufferBudget budget) {
        this.client = client;
        this.stream = stream;
        this.reuse = reuse;
        this.context = context;
        this.budget = budget;
    }

    @Override
    public boolean isOpen() {
        return stream.isWorthWriting(reuse);
    }

    @Override
    public void giveBack() {
        stream.giveBack();
    }

    @Override
    public void write(Message request, long timeoutMillis, long lateAnswerMillis, Consumer<AttemptResult> onResult) {
        listener = onResult;
        stream.send(this, client.request(request), timeoutMillis, lateAnswerMillis);
    }

    @Override
    public void cancel() {
        stream.fail(new AttemptResult.Unknown(
                FailureKind.CALLER_LEFT, Refusal.callerLeft().unknown()));
    }

    /** Reports the timeout now, and whatever the partner does afterwards as its late answer. */
    void timedOutButListening(Refusal timeout) {
        Promise<Answer> late = Promise.promise();
        Consumer<AttemptResult> onResult = listener;
        listener = result -> {
            if (result instanceof AttemptResult.Answered answered) {
                late.complete(answered.answer());
            } else {
                late.fail(((AttemptResult.Failed) result).refusal());
            }
        };
        EventLoops.dispatch(
                context, new AttemptResult.Unknown(FailureKind.TIMEOUT, timeout, late.future()), onResult::accept);
    }

    void onHead(HttpResponse received) {
        head = received;
    }

    void onContent(ByteBuf bytes) {
        if (body != null) {
            EventLoops.dispatch(context, NettyBuffers.append(null, bytes), body::add);
        } else {
            firstBytes = NettyBuffers.append(firstBytes, bytes);
            if (firstBytes.length() > StreamingBody.WINDOW) {
                onReadComplete();
            }
        }
    }

    void onLastContent(ByteBuf bytes) {
        if (body != null) {
            EventLoops.dispatch(context, NettyBuffers.append(null, bytes), body::end);
        } else {
            Buffer whole = bytes.isReadable() ? NettyBuffers.append(firstBytes, bytes) : firstBytes;
            answer(Body.of(whole == null ? NO_BODY : whole));
        }
    }

    /** All that the partner has sent so far is read and the body has not ended, so it is streamed. */
    void onReadComplete() {
        if (body == null) {
            body = new StreamingBody(stream, budget);
            if (firstBytes != null) {
                body.add(firstBytes);
                firstBytes = null;
            }
            answer(body);
        }
    }

    void onFailure(AttemptResult.Failed why) {
        if (body != null) {
            EventLoops.dispatch(context, why.refusal(), body::fail);
        } else {

            EventLoops.dispatch(context, why, listener::accept);
        }
    }

    private void answer(Body content) {
        HttpResponse received = Objects.requireNonNull(head);
        HopByHopHeaders.strip(received.headers());
        // Netty adds this one to the head of an HTTP/2 answer.
        received.headers().remove(ExtensionHeaderNames.STREAM_ID.text());
        MultiMap headers = HeaderMaps.toVertx(received.headers());
        EventLoops.dispatch(
                context,
                new AttemptResult.Answered(
                        new Answer(received.status().code(), received.status().reasonPhrase(), headers, content)),
                listener::accept);
    }
}
