package dev.sluice.idempotency.deferred;

import dev.sluice.core.Answer;
import dev.sluice.core.Loop;
import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.idempotency.due.DueJob;
import dev.sluice.idempotency.due.DueWorker;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.store.RecordJournal;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.pipeline.Attempt;
import dev.sluice.pipeline.AttemptPlan;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.PartnerTransport;
import dev.sluice.policy.match.AnswerSample;
import dev.sluice.policy.model.CallbackSettings;
import dev.sluice.policy.model.DeferredSettings;
import dev.sluice.policy.model.Upstream;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Posts the results of one upstream's deferred calls, until the receiver takes each or a day has passed. */
final class CallbackSender implements DueJob {
    private static final int MOST_AT_ONCE = 64;
    private static final long TIMEOUT_MILLIS = 15_000;
    private static final long FIRST_GAP_MILLIS = 2000;
    private static final long LONGEST_GAP_MILLIS = Duration.ofHours(1).toMillis();
    private static final long GIVE_UP_MILLIS = Duration.ofDays(1).toMillis();

    private final Loop loop;
    private final RecordJournal journal;
    private final RecordStore store;
    private final DeferredHost host;
    private final DeferredMeters meters;
    private final Map<URI, PartnerTransport> receivers = new HashMap<>();
    private final Map<String, String> failureByRoute = new HashMap<>();
    private Map<String, CallbackSettings> settingsByRoute = Map.of();

    CallbackSender(Loop loop, RecordJournal journal, DeferredHost host, DeferredMeters meters) {
        this.loop = loop;
        this.journal = journal;
        this.store = journal.store();
        this.host = host;
        this.meters = meters;
    }

    void follow(Upstream upstream) {
        Map<String, CallbackSettings> settings = new HashMap<>();
        upstream.routes()
                .forEach(route -> Optional.ofNullable(route.deferred())
                        .map(DeferredSettings::callback)
                        .ifPresent(callback -> settings.put(route.name(), callback)));
        settingsByRoute = settings;
        receivers
                .keySet()
                .retainAll(
                        settings.values().stream().map(CallbackSettings::origin).toList());
    }

    /** Why this replica's latest callback of the route failed, if it did. */
    Optional<String> failure(String route) {
        return Optional.ofNullable(failureByRoute.get(route));
    }

    @Override
    public boolean serves(String list) {
        return list.startsWith(DuePlace.CALLBACK);
    }

    @Override
    public int room(int running) {
        return MOST_AT_ONCE - running;
    }

    @Override
    public Future<Void> run(IdempotencyRecord taken) {
        Deferral deferral = Objects.requireNonNull(taken.deferral());
        CallbackSettings settings = settingsByRoute.get(deferral.route());
        Future<Optional<String>> failure = settings == null
                ? Future.succeededFuture(Optional.of("The policy no longer has the route's callback."))
                : post(
                        receivers.computeIfAbsent(settings.origin(), host::connectTo),
                        CallbackRequests.of(taken, deferral, settings, loop.epochMillis()));
        return failure.compose(cause ->
                cause.isEmpty() ? delivered(taken, deferral.route()) : failed(taken, deferral.route(), cause.get()));
    }

    /** Gives why it failed, if it did. */
    private Future<Optional<String>> post(PartnerTransport receiver, Message request) {
        var plan = new AttemptPlan(List.of(), receiver, TIMEOUT_MILLIS, null);
        var call = Call.of("callback", request, host.context(), Priority.NORMAL, loop.millis());
        Promise<Optional<String>> failure = Promise.promise();
        host.context()
                .runOnContext(ignored -> Attempt.run(loop, again -> plan, call, result -> {
                    Optional<String> cause = result instanceof AttemptResult.Answered answered
                            ? judge(answered.answer())
                            : Optional.of("The receiver gave no answer ("
                                    + ((AttemptResult.Failed) result)
                                            .refusal()
                                            .problem()
                                            .code() + ").");
                    loop.execute(() -> failure.complete(cause));
                }));
        return failure.future();
    }

    private Optional<String> judge(Answer answer) {
        // Reading a short body keeps the connection. One that does not come at once is not worth it.
        Runnable cancel = loop.schedule(
                1000, () -> host.context().runOnContext(ignored -> answer.body().discard()));
        answer.body().readAhead(AnswerSample.BYTES).onComplete(read -> {
            cancel.run();
            answer.body().discard();
        });
        return answer.status() / 100 == 2
                ? Optional.empty()
                : Optional.of("The receiver answered " + answer.status() + ".");
    }

    private Future<Void> delivered(IdempotencyRecord taken, String route) {
        failureByRoute.remove(route);
        meters.callbackDelivered();
        return change(
                taken,
                held -> held.rescheduled(
                                held.dueAt(),
                                held.facts()
                                        .with(Fact.RESULT_GIVEN, held.phase().isFree() ? true : null))
                        .reported());
    }

    private Future<Void> failed(IdempotencyRecord taken, String route, String cause) {
        long now = store.now();
        long failures = taken.facts().number(Fact.CALLBACKS);
        long firstAt = failures == 0 ? now : taken.facts().number(Fact.FIRST_CALLBACK_AT);
        long next = now + Math.min(LONGEST_GAP_MILLIS, FIRST_GAP_MILLIS << Math.min(failures, 16));
        boolean abandoned = next > firstAt + GIVE_UP_MILLIS;
        failureByRoute.put(route, cause);
        meters.callbackFailed(route, cause, abandoned);
        return change(
                taken,
                held -> abandoned
                        ? held.reported()
                        : held.rescheduled(
                                next,
                                held.facts()
                                        .edit()
                                        .set(Fact.CALLBACKS, failures + 1)
                                        .set(Fact.FIRST_CALLBACK_AT, firstAt)
                                        .set(Fact.WORKER, null)
                                        .build()));
    }

    private Future<Void> change(IdempotencyRecord taken, UnaryOperator<IdempotencyRecord> change) {
        return journal.update(taken, standing -> DueWorker.isStillHeld(taken, standing) ? change.apply(standing) : null)
                .mapEmpty();
    }
}
