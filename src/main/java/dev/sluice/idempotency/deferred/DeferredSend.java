package dev.sluice.idempotency.deferred;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.Loop;
import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.claim.KeyClaim;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.StoredAnswers;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.Permit;
import dev.sluice.policy.model.Endpoint;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One try to send a call that this replica has taken. It passes the stages that a caller's call does after its claim.
 * As the call's first guard, it ranks the call after live ones and stops it at its deadline.
 */
final class DeferredSend implements Guard, Permit {
    /** A call that has no slot by then goes back in line, where it holds nothing of this replica's. */
    private static final long LONGEST_WAIT_MILLIS = 30_000;

    /**
     * How the try ended.
     *
     * @param refusal why there is no answer, else null
     * @param answer in its stored form if the partner declined the call, else empty
     */
    record Outcome(int status, @Nullable Refusal refusal, Buffer answer) {}

    private final Loop coordinator;
    private final DeferredHost host;
    private final KeyedRoute keyed;
    private final KeyClaim claim;
    private final String upstream;
    private final Call call;
    private final long deadline;
    private final Promise<Void> written = Promise.promise();

    DeferredSend(Loop coordinator, DeferredHost host, DeferredRoutes.RoutedCall routed, KeyClaim claim, long storeNow) {
        this.coordinator = coordinator;
        this.host = host;
        this.keyed = routed.keyed();
        this.claim = claim;
        IdempotencyRecord record = claim.record();
        Deferral deferral = Objects.requireNonNull(record.deferral());
        upstream = record.upstream();
        deadline = coordinator.millis() + deferral.deadline() - storeNow;
        call = Call.of(
                        Objects.requireNonNull(record.ofCall("call-id")),
                        routed.message(),
                        host.context(),
                        deferral.priority(),
                        Math.min(deadline, coordinator.millis() + LONGEST_WAIT_MILLIS))
                .guardedBy(this);
    }

    /** Completes on the coordinator and never fails. Unless the claim {@link KeyClaim#isUnsent}, its end is recorded. */
    Future<Outcome> start() {
        Promise<Outcome> outcome = Promise.promise();
        long began = System.nanoTime();
        call.context()
                .runOnContext(ignored -> Future.<Answer>future(answer ->
                                keyed.stage().send(call, claim).subscribe().with(answer::complete, answer::fail))
                        .compose(this::read)
                        .otherwise(this::refused)
                        .onSuccess(ended -> {
                            if (call.trace().writes() > 0) {
                                host.observer()
                                        .ended(
                                                upstream,
                                                keyed.route().name(),
                                                call,
                                                ended.status(),
                                                ended.refusal(),
                                                System.nanoTime() - began);
                            }
                            coordinator.execute(() -> outcome.complete(ended));
                        }));
        return outcome.future();
    }

    /** Completes on the coordinator, at the first write. */
    Future<Void> written() {
        return written.future();
    }

    /** Gives the call up, unless it has been written. */
    void stopWaiting() {
        call.context().runOnContext(ignored -> call.presence().leave());
    }

    @Override
    public boolean isDeferred() {
        return true;
    }

    @Override
    public Future<Permit> acquire(Call attempt) {
        return Future.succeededFuture(this);
    }

    @Override
    public Future<Void> beforeWrite(Endpoint endpoint) {
        return call.trace().writes() == 0 && coordinator.millis() >= deadline
                ? Future.failedFuture(DeferredResults.expired())
                : DONE;
    }

    @Override
    public Message decorate(Message request) {
        coordinator.execute(written::tryComplete);
        return request;
    }

    @Override
    public boolean outlastsCaller() {
        return true;
    }

    private Future<Outcome> read(Answer answer) {
        Body body = answer.body();
        Future<?> read = claim.isUnsent() && !answer.isEventStream() ? body.readAhead(StoredAnswers.LARGEST) : DONE;
        return read.transform(ended -> {
            Buffer whole = Objects.requireNonNullElse(body.whole(), IdempotencyRecord.NO_ANSWER);
            boolean stored = claim.isUnsent()
                    && Objects.requireNonNull(keyed.route().idempotency()).storeAnswer()
                    && body.whole() != null
                    && whole.length() <= StoredAnswers.LARGEST;
            var outcome = new Outcome(
                    answer.status(), null, stored ? StoredAnswers.encode(answer, whole) : IdempotencyRecord.NO_ANSWER);
            // An event stream is still read to its end, and recorded then.
            body.discard();
            return body.ended().transform(end -> Future.succeededFuture(outcome));
        });
    }

    private Outcome refused(Throwable failure) {
        Refusal refusal = Refusal.of(failure, call.id());
        return new Outcome(refusal.problem().status(), refusal, IdempotencyRecord.NO_ANSWER);
    }
}
