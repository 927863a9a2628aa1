package dev.sluice.idempotency.reconcile;

import dev.sluice.core.Answer;
import dev.sluice.core.Loop;
import dev.sluice.core.Message;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.claim.KeyEvents;
import dev.sluice.idempotency.claim.KeyedRequest;
import dev.sluice.idempotency.due.DueJob;
import dev.sluice.idempotency.due.DueWorker;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.RecordFacts;
import dev.sluice.idempotency.record.StoredAnswers;
import dev.sluice.idempotency.store.RecordJournal;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.OwnCalls;
import dev.sluice.pipeline.Permit;
import dev.sluice.policy.match.AnswerSample;
import dev.sluice.policy.model.Endpoint;
import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.model.ReconcileSettings;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.select.TemplateValues;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonArray;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Asks the partner about one upstream's unknown outcomes, or cancels them there. It never sends the payment itself. */
public final class Reconciler implements DueJob {
    private static final long FIRST_GAP_MILLIS = 2000;
    private static final long LONGEST_GAP_MILLIS = 300_000;

    /** For how long a key waits for a replica whose policy has its rule, as during a rollout. */
    private static final long POLICY_GRACE_MILLIS = 30_000;

    private final Loop loop;
    private final RecordJournal journal;
    private final RecordStore store;
    private final OwnCalls calls;
    private final KeyEvents events;
    private final AskPace pace;
    private Map<String, IdempotencySettings> rulesByRoute = Map.of();
    private @Nullable Endpoint paymentEndpoint;

    public Reconciler(Loop loop, RecordJournal journal, OwnCalls calls, DoubleSupplier share, KeyEvents events) {
        this.loop = loop;
        this.journal = journal;
        this.store = journal.store();
        this.calls = calls;
        this.events = events;
        this.pace = new AskPace(loop, share);
    }

    /** Takes up the rules of a new policy. */
    public void follow(Upstream upstream) {
        Map<String, IdempotencySettings> rules = new HashMap<>();
        upstream.routes()
                .forEach(route ->
                        Optional.ofNullable(route.idempotency()).ifPresent(keyed -> rules.put(route.name(), keyed)));
        rulesByRoute = rules;
        paymentEndpoint = upstream.endpoint();
        pace.follow(upstream);
    }

    @Override
    public boolean serves(String list) {
        return list.equals(DuePlace.ASK);
    }

    @Override
    public int room(int running) {
        return pace.room(running);
    }

    @Override
    public Future<Void> run(IdempotencyRecord taken) {
        IdempotencySettings rules = rulesByRoute.get(taken.ofCall("route"));
        ReconcileSettings settings = rules == null ? null : rules.reconcile();
        TemplateValues values = TemplateValues.fromJson(taken.facts().object(Fact.VALUES));
        long age = store.now() - taken.facts().number(Fact.UNKNOWN_SINCE);
        if (rules == null
                || settings == null
                || settings.request().unusable(values).isPresent()) {
            return age < POLICY_GRACE_MILLIS
                    ? postpone(taken, FIRST_GAP_MILLIS)
                    : giveUp(taken, "the policy no longer has the rule under which it was sent");
        }
        if (age >= settings.giveUpAfter().toMillis()) {
            return giveUp(taken, "no answer of the partner's settled it within reconcile.for");
        }
        Message request = settings.request().fill(values);
        taken.facts().object(Fact.ACCOUNT_HEADERS).forEach(header -> {
            if (!request.headers().contains(header.getKey())) {
                ((JsonArray) header.getValue())
                        .forEach(value -> request.headers().add(header.getKey(), (String) value));
            }
        });
        return new Question(taken, rules, settings).send(request);
    }

    private Future<Void> postpone(IdempotencyRecord taken, long millis) {
        return change(
                        taken,
                        held -> held.rescheduled(
                                store.now() + millis, held.facts().with(Fact.WORKER, null)))
                .mapEmpty();
    }

    private Future<Void> giveUp(IdempotencyRecord taken, String why) {
        return change(taken, held -> held.rescheduled(0, held.facts().with(Fact.WORKER, null)))
                .map(update -> {
                    if (update.changed()) {
                        events.leftToOperator(taken, why);
                    }
                    return null;
                });
    }

    private Future<RecordJournal.Update> change(IdempotencyRecord taken, UnaryOperator<IdempotencyRecord> change) {
        return journal.update(
                taken, standing -> DueWorker.isStillHeld(taken, standing) ? change.apply(standing) : null);
    }

    /** One ask or cancel. As its guard, it has the store know of a cancel before the partner can. */
    private final class Question implements Permit {
        private final IdempotencySettings rules;
        private final ReconcileSettings settings;
        private final boolean cancels;
        private IdempotencyRecord record;
        private long askedAt;
        private boolean sameAccount;
        private long writeBefore = Long.MAX_VALUE;

        Question(IdempotencyRecord taken, IdempotencySettings rules, ReconcileSettings settings) {
            this.record = taken;
            this.rules = rules;
            this.settings = settings;
            this.cancels = settings.strategy() instanceof ReconcileSettings.Cancel;
        }

        Future<Void> send(Message request) {
            pace.asking();
            String upstream = Objects.requireNonNullElse(settings.upstream(), record.upstream());
            return calls.send(upstream, request, call -> Future.succeededFuture(this))
                    .compose(this::ended);
        }

        @Override
        public Future<Void> beforeWrite(Endpoint endpoint) {
            askedAt = store.now();
            Endpoint payments = settings.upstream() == null ? endpoint : Objects.requireNonNull(paymentEndpoint);
            sameAccount = rules.ignoreCredential()
                    || KeyedRequest.injectedDigest(record.id(), payments)
                            .equals(record.facts().text(Fact.INJECTED));
            if (!cancels) {
                return DONE;
            }
            // An operator cannot free the key while it is held, so a cancel never meets a later payment.
            writeBefore = loop.millis() + DueWorker.LEASE_MILLIS / 2;
            return change(
                            record,
                            held -> held.as(KeyPhase.CANCELLING, held.facts())
                                    .rescheduled(store.now() + DueWorker.LEASE_MILLIS, held.facts()))
                    .transform(update -> {
                        if (update.failed() || !update.result().changed()) {
                            return Future.failedFuture(
                                    new Refusal(Problem.STATE_UNAVAILABLE, "The cancel could not be recorded.", 1000));
                        }
                        record = Objects.requireNonNull(update.result().record());
                        return DONE;
                    });
        }

        @Override
        public boolean confirm() {
            return loop.millis() < writeBefore;
        }

        private Future<Void> ended(AttemptResult result) {
            if (result instanceof AttemptResult.Answered answered) {
                Answer answer = answered.answer();
                pace.ended(answer.status() >= 500);
                return answer.body().readAhead(StoredAnswers.LARGEST).transform(read -> {
                    var sample = new AnswerSample(
                            answer.status(),
                            answer.headers(),
                            read.otherwise(Buffer.buffer(0)).result(),
                            answer.body().whole() != null);
                    answer.body().discard();
                    events.asked(answer.status());
                    return read.failed() ? askAgain(answer.status()) : settle(answer, sample);
                });
            }
            var failed = (AttemptResult.Failed) result;
            long retryAfter = failed.refusal().retryAfterMillis();
            if (!failed.written() && !failed.kind().isPartnerFault() && retryAfter > 0) {
                pace.refused(retryAfter);
                return postpone(record, Math.min(LONGEST_GAP_MILLIS, retryAfter));
            }
            pace.ended(true);
            events.asked(0);
            return askAgain(0);
        }

        private Future<Void> settle(Answer answer, AnswerSample sample) {
            IdempotencyRecord asked = record;
            Function<IdempotencyRecord, @Nullable IdempotencyRecord> settle = standing ->
                    standing.isSameClaimAs(asked) && standing.phase().isUnknown()
                            ? AskVerdict.of(settings.strategy(), standing, sample, askedAt)
                                    // Another account or host does not know the payment, whether or not it was made.
                                    .filter(outcome -> sameAccount || outcome != KeyPhase.FREE)
                                    .map(outcome -> settled(standing, outcome, answer))
                                    .orElse(null)
                            : null;
            IdempotencyRecord expected = settle.apply(asked);
            if (expected == null) {
                return askAgain(answer.status());
            }
            KeyEvents.SettledBy by = cancels ? KeyEvents.SettledBy.CANCEL : KeyEvents.SettledBy.ASK;
            return journal.update(asked, settle)
                    .map(RecordJournal.Update::changed)
                    // A partner may confirm a cancel only once, so that news is kept until the store is back.
                    .recover(away -> cancels ? journal.write(expected).map(true) : Future.failedFuture(away))
                    .compose(changed -> {
                        if (changed) {
                            events.settled(asked, expected.phase(), by, "");
                        }
                        return changed ? DONE : askAgain(answer.status());
                    });
        }

        private IdempotencyRecord settled(IdempotencyRecord standing, KeyPhase outcome, Answer answer) {
            Buffer body = answer.body().whole();
            boolean replays = outcome == KeyPhase.EXECUTED
                    && rules.storeAnswer()
                    && settings.strategy() instanceof ReconcileSettings.Ask ask
                    && ask.replay();
            if (replays && body != null && body.length() <= StoredAnswers.LARGEST) {
                return standing.as(standing.phase(), standing.facts().with(Fact.RECONCILED, true))
                        .executed(StoredAnswers.encode(answer, body), standing.expiresAt());
            }
            // Its caller was never told how it ended, and may come back as late as for an unknown one.
            return standing.settled(outcome, standing.expiresAt());
        }

        private Future<Void> askAgain(int status) {
            long now = store.now();
            return change(record, held -> {
                        long asks = held.facts().number(Fact.ASKS);
                        long next = now + Math.min(LONGEST_GAP_MILLIS, FIRST_GAP_MILLIS << Math.min(asks, 16));
                        if (settings.strategy() instanceof ReconcileSettings.Ask ask
                                && askedAt < AskVerdict.notExecutedFrom(ask, held)) {
                            // A worker may take a record one round trip early.
                            long conclusiveFrom =
                                    Math.min(next, AskVerdict.notExecutedFrom(ask, held)) + store.deadlineMillis();
                            next = Math.min(next, Math.max(now + 100, conclusiveFrom));
                        }
                        long last = held.facts().number(Fact.UNKNOWN_SINCE)
                                + settings.giveUpAfter().toMillis()
                                + store.deadlineMillis();
                        RecordFacts facts = held.facts()
                                .edit()
                                .set(Fact.ASKS, asks + 1)
                                .set(Fact.ASKED_AT, now)
                                .set(Fact.ASKED_STATUS, status)
                                .set(Fact.WORKER, null)
                                .build();
                        return held.rescheduled(Math.min(next, last), facts);
                    })
                    .mapEmpty();
        }
    }
}
