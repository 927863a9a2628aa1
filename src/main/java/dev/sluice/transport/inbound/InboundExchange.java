package dev.sluice.transport.inbound;

import dev.sluice.core.Answer;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallObserver;
import dev.sluice.policy.model.RefusalShape;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.runtime.RoutePipeline;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.smallrye.mutiny.Uni;
import io.vertx.core.MultiMap;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One request, from its head to its answer. */
final class InboundExchange {

    /** A refused body up to this size is read and dropped, which is cheaper than a new connection. */
    private static final long MAX_SKIPPED_BODY = 64 * 1024;

    private final ProxyEventLoop loop;
    private final CallerConnection connection;
    private final ResponseWriter response;
    private final String id;
    private final long began = System.nanoTime();
    private final boolean chunked;
    private final boolean expectsContinue;
    private final long length;
    private final @Nullable Refusal invalid;
    private final RoutedRequest request;
    private @Nullable RequestBodyBuffer body;
    private @Nullable Call call;
    private boolean received;
    private boolean answered;

    InboundExchange(ProxyEventLoop loop, CallerConnection connection, HttpRequest head, ResponseWriter response) {
        this.loop = loop;
        this.connection = connection;
        this.response = response;
        id = loop.nextId();
        invalid = RequestValidator.validate(head);
        chunked = invalid == null && head.headers().contains(HttpHeaderNames.TRANSFER_ENCODING);
        length = invalid == null ? HttpUtil.getContentLength(head, 0L) : 0;
        expectsContinue = (chunked || length > 0) && HttpUtil.is100ContinueExpected(head);
        request = new RoutedRequest(loop.state().routing(), head, connection.tunnel());
    }

    void begin() {
        Refusal refusal = invalid != null ? invalid : request.refusal();
        if (refusal == null && loop.state().closed()) {
            refusal = shuttingDown();
        }
        if (refusal == null && request.isReserved() && (chunked || length > 0)) {
            refusal = RequestValidator.badRequest("/.sluice/ is never forwarded, and takes no body.");
        }
        if (refusal == null && (chunked || length > 0)) {
            body = new RequestBodyBuffer(
                    loop.state().budget(), request.pipeline().upstream().maxBody());
            refusal = body.announce(length);
        }
        if (refusal != null) {
            refuseEarly(
                    refusal,
                    invalid == null
                            && !request.isForeign()
                            && !chunked
                            && !expectsContinue
                            && length <= MAX_SKIPPED_BODY);
        } else if (expectsContinue) {
            response.sendContinue();
        }
    }

    void onContent(HttpContent piece) {
        boolean decoded = piece.decoderResult().isSuccess();
        received = decoded && piece instanceof LastHttpContent;
        if (answered) {
            return;
        }
        Refusal refusal = null;
        if (!decoded) {
            refusal = RequestValidator.undecodable(piece.decoderResult().cause());
        } else if (body != null && piece.content().isReadable()) {
            refusal = body.add(piece.content());
        }
        if (refusal != null) {
            refuseEarly(refusal, received);
        } else if (received) {
            dispatch();
        }
    }

    /** Whether all of the request has been read. */
    boolean received() {
        return received;
    }

    void onReadTimeout() {
        refuseEarly(RequestValidator.badRequest("The request did not arrive within SLUICE_CALLER_TIMEOUT."), false);
    }

    void callerLeft() {
        if (call != null) {
            call.presence().leave();
        } else {
            releaseBody();
        }
    }

    /** The drain has run out of time. A call under a key or a lock is not stopped by its caller's leaving. */
    void abandon() {
        if (call == null) {
            refuseEarly(shuttingDown(), false);
        } else if (!answered) {
            boolean continues = request.mayCarryKey()
                    || request.isReserved()
                    || request.pipeline().route().oneAtATime() != null;
            refuse(call, continues || call.trace().writes() > 0 ? shuttingDown().unknown() : shuttingDown());
            call.presence().leave();
        }
    }

    private void dispatch() {
        Call sent = request.call(id, loop.context(), body == null ? null : body.bytes());
        if (chunked) {
            sent.message()
                    .headers()
                    .set(
                            "Content-Length",
                            Integer.toString(sent.message().body().length()));
        }
        call = sent;
        loop.workStarted();
        Uni<Answer> result;
        try {
            result = (request.isReserved()
                            ? loop.state().reservedPaths()
                            : request.pipeline().stage())
                    .call(sent);
        } catch (RuntimeException e) {
            result = Uni.createFrom().failure(e);
        }
        result.subscribe().with(answer -> succeeded(sent, answer), failure -> failed(sent, failure));
    }

    private void succeeded(Call sent, Answer answer) {
        releaseBody();
        if (answered) {
            answer.body().discard();
        } else {
            answered = true;
            if (request.routed()
                    && request.pipeline().route().idempotency() != null
                    && answer.headers().contains("Sluice-Outcome", "unknown", false)) {
                sent.trace().answeredInconclusively();
            }
            response.send(withLinksRewritten(answer), id);
            record(sent, answer.status(), null);
        }
        loop.workEnded();
    }

    private void failed(Call sent, Throwable failure) {
        releaseBody();
        Refusal refusal = Refusal.of(failure, id);
        if (answered) {
            loop.workEnded();
            return;
        }
        if (refusal.isCallerLeft()) {
            record(sent, CallObserver.CALLER_LEFT, null);
        } else {
            boolean mayBeSent = sent.trace().writes() > 0 || (!(failure instanceof Refusal) && request.mayCarryKey());
            refuse(sent, mayBeSent ? refusal.unknown() : refusal);
        }
        loop.workEnded();
    }

    /**
     * Refuses a call before any stage has seen it. Its key's record has not been read, so its outcome may be unknown.
     */
    private void refuseEarly(Refusal refusal, boolean keepConnection) {
        releaseBody();
        if (!keepConnection) {
            response.closeAfter();
        }
        if (!answered) {
            refuse(request.call(id, loop.context(), null), request.mayCarryKey() ? refusal.unknown() : refusal);
        }
    }

    private void refuse(Call refused, Refusal refusal) {
        answered = true;
        response.send(answerFor(refused, refusal), id);
        record(refused, refusal.problem().status(), refusal);
    }

    private Answer answerFor(Call refused, Refusal refusal) {
        Upstream upstream = request.upstream();
        RefusalShape shape = upstream == null ? null : upstream.inbound().refusal();
        if (shape == null) {
            return ProblemDocuments.answer(refusal, id);
        }
        Route route = request.routed() ? request.pipeline().route() : null;
        return ShapedRefusals.answer(shape, refusal, id, refused.message(), route);
    }

    /** Done after the stages, so that the cache and the records keep the partner's own links, which suit any caller. */
    private Answer withLinksRewritten(Answer answer) {
        Upstream upstream = Objects.requireNonNull(request.upstream());
        if (!upstream.inbound().rewriteLinks() || answer.headers().contains("Sluice-Deferred")) {
            return answer;
        }
        // A copy, because a stage may store the answer only when its body has ended.
        MultiMap headers = MultiMap.caseInsensitiveMultiMap().addAll(answer.headers());
        new LinkRewriter(upstream.endpoint().url(), request.baseAddress(connection.isSecure())).rewrite(headers);
        return new Answer(answer.status(), answer.reason(), headers, answer.body());
    }

    private void record(Call ended, int status, @Nullable Refusal refusal) {
        String caller = ended.message().caller();
        if (!request.routed()) {
            loop.state().unrouted().count(caller, status, refusal);
            if (refusal != null) {
                reportUnrouted(ended, refusal);
            }
            return;
        }
        RoutePipeline pipeline = request.pipeline();
        long took = System.nanoTime() - began;
        pipeline.meters().count(caller, status, refusal);
        pipeline.meters().time(took, ended.trace().waitedMillis());
        for (CallObserver observer : loop.state().observers()) {
            observer.ended(pipeline.upstream().name(), pipeline.route().name(), ended, status, refusal, took);
        }
    }

    private void reportUnrouted(Call refused, Refusal refusal) {
        Upstream named = request.upstream();
        for (CallObserver observer : loop.state().observers()) {
            observer.refusedUnrouted(named == null ? null : named.name(), refused, refusal, System.nanoTime() - began);
        }
    }

    private void releaseBody() {
        if (body != null) {
            body.release();
        }
    }

    private static Refusal shuttingDown() {
        return new Refusal(Problem.SHUTTING_DOWN, "This replica is shutting down.", 1000);
    }
}
