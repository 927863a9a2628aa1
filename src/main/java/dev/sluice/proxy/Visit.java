package dev.sluice.proxy;

import dev.sluice.call.Answer;
import dev.sluice.call.Call;
import dev.sluice.call.CallObserver;
import dev.sluice.call.Permit;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.smallrye.mutiny.Uni;
import java.util.Arrays;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** One request, from its head to its answer. */
final class Visit {
    private static final Logger LOG = Logger.getLogger(Visit.class);
    /** nginx's status for a call whose caller left. It is counted, never sent. */
    private static final int CALLER_LEFT = 499;
    /** A refused body up to this size is read and dropped, which is cheaper than a new connection. */
    private static final long WORTH_SKIPPING = 64 * 1024;

    private final Worker worker;
    private final Reply reply;
    private final String id;
    private final long began = System.nanoTime();
    private final boolean chunked;
    private final boolean expectsContinue;
    private final long length;
    private final @Nullable Refusal fault;
    private final Ticket ticket;
    private @Nullable Upload upload;
    private @Nullable Call call;
    private boolean received;
    private boolean answered;

    Visit(Worker worker, HttpRequest request, Reply reply) {
        this.worker = worker;
        this.reply = reply;
        id = worker.nextId();
        fault = Syntax.fault(request);
        chunked = fault == null && request.headers().contains(HttpHeaderNames.TRANSFER_ENCODING);
        length = fault == null ? HttpUtil.getContentLength(request, 0L) : 0;
        expectsContinue = (chunked || length > 0) && HttpUtil.is100ContinueExpected(request);
        ticket = new Ticket(worker.edge().routing(), request);
    }

    void begin() {
        Refusal refusal = fault != null ? fault : ticket.refusal();
        if (refusal == null && worker.edge().closed()) {
            refusal = shuttingDown();
        }
        if (refusal == null && (chunked || length > 0)) {
            upload = new Upload(worker.edge().budget(), ticket.way().upstream().maxBody());
            refusal = upload.announce(length);
        }
        if (refusal != null) {
            turnAway(refusal, fault == null && !chunked && !expectsContinue && length <= WORTH_SKIPPING);
        } else if (expectsContinue) {
            reply.invite();
        }
    }

    void content(HttpContent piece) {
        boolean sound = piece.decoderResult().isSuccess();
        received = sound && piece instanceof LastHttpContent;
        if (answered) {
            return;
        }
        Refusal refusal = null;
        if (!sound) {
            refusal = Syntax.undecodable(piece.decoderResult().cause());
        } else if (upload != null && piece.content().isReadable()) {
            refusal = upload.add(piece.content());
        }
        if (refusal != null) {
            turnAway(refusal, received);
        } else if (received) {
            dispatch();
        }
    }

    /** Whether all of the request has been read. */
    boolean received() {
        return received;
    }

    void tooSlow() {
        turnAway(Syntax.bad("The request did not arrive within SLUICE_CALLER_TIMEOUT."), false);
    }

    void callerLeft() {
        if (call != null) {
            call.presence().leave();
        } else {
            dropUpload();
        }
    }

    /** The drain has run out of time. A call under a key or a lock is not stopped by its caller's leaving. */
    void abandon() {
        if (call == null) {
            turnAway(shuttingDown(), false);
        } else if (!answered) {
            boolean runsOn = ticket.mayCarryKey() || ticket.way().route().oneAtATime() != null;
            refuse(call, runsOn || call.trace().writes() > 0 ? shuttingDown().unknown() : shuttingDown());
            call.presence().leave();
        }
    }

    private void dispatch() {
        Call sent = ticket.call(id, worker.context(), upload == null ? null : upload.bytes());
        if (chunked) {
            sent.message()
                    .headers()
                    .set(
                            "Content-Length",
                            Integer.toString(sent.message().body().length()));
        }
        call = sent;
        worker.opened();
        Uni<Answer> result;
        try {
            result = ticket.way().stage().call(sent);
        } catch (RuntimeException e) {
            result = Uni.createFrom().failure(e);
        }
        result.subscribe().with(answer -> succeeded(sent, answer), failure -> failed(sent, failure));
    }

    private void succeeded(Call sent, Answer answer) {
        dropUpload();
        if (answered) {
            answer.body().discard();
        } else {
            answered = true;
            reply.send(answer, id);
            record(sent, answer.status(), null);
        }
        worker.closed();
    }

    private void failed(Call sent, Throwable failure) {
        dropUpload();
        Refusal refusal = failure instanceof Refusal told ? told : unexpected(failure);
        if (answered) {
            worker.closed();
            return;
        }
        if (sent.presence().gone() && refusal.problem() == Problem.BAD_REQUEST) {
            record(sent, CALLER_LEFT, null);
        } else {
            refuse(sent, sent.trace().writes() > 0 ? refusal.unknown() : refusal);
        }
        worker.closed();
    }

    private Refusal unexpected(Throwable failure) {
        if (!(failure instanceof Permit.Lapsed)) {
            // A message may quote the call; the type and the place are enough to find the fault.
            LOG.errorf(
                    "Call %s failed with %s at %s",
                    id, failure.getClass().getName(), Arrays.toString(failure.getStackTrace()));
        }
        Refusal refusal = new Refusal(Problem.OVERLOADED, "Sluice could not carry the call through in time.", 1000);
        return ticket.mayCarryKey() ? refusal.unknown() : refusal;
    }

    /** Refuses a call that no stage has seen, so nobody has looked at its key's record. */
    private void turnAway(Refusal refusal, boolean keepConnection) {
        dropUpload();
        if (!keepConnection) {
            reply.closeAfter();
        }
        if (!answered) {
            refuse(ticket.call(id, worker.context(), null), ticket.mayCarryKey() ? refusal.unknown() : refusal);
        }
    }

    private void refuse(Call refused, Refusal refusal) {
        answered = true;
        reply.send(Problems.answer(refusal, id), id);
        record(refused, refusal.problem().status(), refusal);
    }

    private void record(Call ended, int status, @Nullable Refusal refusal) {
        String caller = ended.message().caller();
        if (!ticket.routed()) {
            worker.edge().unrouted().count(caller, status, refusal);
            return;
        }
        Routing.Way way = ticket.way();
        long took = System.nanoTime() - began;
        way.meters().count(caller, status, refusal);
        way.meters().time(took, ended.trace().waitedMillis());
        for (CallObserver observer : worker.edge().observers()) {
            observer.ended(way.upstream().name(), way.route().name(), ended, status, refusal, took);
        }
    }

    private void dropUpload() {
        if (upload != null) {
            upload.release();
        }
    }

    private static Refusal shuttingDown() {
        return new Refusal(Problem.SHUTTING_DOWN, "This replica is shutting down.", 1000);
    }
}
