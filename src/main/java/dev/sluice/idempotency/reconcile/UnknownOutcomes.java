package dev.sluice.idempotency.reconcile;

import dev.sluice.core.Answer;
import dev.sluice.core.Clock;
import dev.sluice.core.Events;
import dev.sluice.core.Futures;
import dev.sluice.idempotency.claim.KeyEvents;
import dev.sluice.idempotency.due.DueWorker;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.StoredAnswers;
import dev.sluice.idempotency.store.BatchPipeline;
import dev.sluice.idempotency.store.RecordJournal;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What an operator does about one upstream's unknown outcomes. Every method fails while the store is away. */
public final class UnknownOutcomes {
    public record OutcomePage(long total, List<UnknownOutcome> outcomes) {}

    /**
     * An operator's word on what the partner did.
     *
     * @param answer what repeats get; only for a call that was executed
     * @param note for the event: who says so, and why; may be empty
     */
    public record Ruling(boolean executed, @Nullable Answer answer, String note) {}

    public enum Resolution {
        RESOLVED,
        NOT_FOUND,
        /** The key has several unknown records, under different routes or {@code per} values. */
        AMBIGUOUS,
        /** A call with the key, or a cancel of it, is under way. */
        IN_PROGRESS,
        /** The key has been freed or used up meanwhile, and not as the operator says. */
        SETTLED_OTHERWISE,
        /** The store could not be reached. The resolution may or may not be recorded. */
        STATE_UNAVAILABLE;

        public String word() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    private static final int RESOLVED_AT_ONCE = 20;

    private final Clock clock;
    private final RecordJournal journal;
    private final RecordStore store;
    private final DueWorker worker;
    private final KeyEvents events;

    public UnknownOutcomes(Clock clock, RecordJournal journal, DueWorker worker, KeyEvents events) {
        this.clock = clock;
        this.journal = journal;
        this.store = journal.store();
        this.worker = worker;
        this.events = events;
    }

    /** The same outcomes, resolved in the name of the operator for whom {@code log} records. */
    public UnknownOutcomes by(Events log) {
        return new UnknownOutcomes(clock, journal, worker, events.recordingTo(log));
    }

    /** The oldest first. */
    public Future<OutcomePage> list(long offset, int limit) {
        List<UnknownOutcome> page = new ArrayList<>();
        return worker.poll()
                .compose(polled -> visit(offset, offset + limit, page::add))
                .map(visited -> new OutcomePage(worker.backlog().unknown(), page));
    }

    /** Those with this key as it was sent. */
    public Future<OutcomePage> find(String key, long offset, int limit) {
        return withKeys(Set.of(key)).map(byKey -> {
            List<UnknownOutcome> all = byKey.getOrDefault(key, List.of());
            return new OutcomePage(
                    all.size(), all.stream().skip(offset).limit(limit).toList());
        });
    }

    public Future<List<Resolution>> resolveIds(List<String> ids, Ruling ruling) {
        return worker.poll().compose(polled -> resolveEach(ids, id -> resolve(id, ruling)));
    }

    public Future<List<Resolution>> resolveKeys(List<String> keys, Ruling ruling) {
        return withKeys(Set.copyOf(keys))
                .compose(byKey -> resolveEach(keys, key -> {
                    List<UnknownOutcome> found = byKey.getOrDefault(key, List.of());
                    return found.size() == 1
                            ? resolve(found.get(0).id(), ruling)
                            : Future.succeededFuture(found.isEmpty() ? Resolution.NOT_FOUND : Resolution.AMBIGUOUS);
                }));
    }

    // An id is a hash of more than the key, so only reading every unknown record finds a key as it was sent.
    private Future<Map<String, List<UnknownOutcome>>> withKeys(Set<String> keys) {
        Map<String, List<UnknownOutcome>> byKey = new HashMap<>();
        Set<String> seen = new HashSet<>();
        return worker.poll()
                .compose(polled -> visit(0, Long.MAX_VALUE, outcome -> {
                    if (outcome.key() != null && keys.contains(outcome.key()) && seen.add(outcome.id())) {
                        byKey.computeIfAbsent(outcome.key(), key -> new ArrayList<>())
                                .add(outcome);
                    }
                }))
                .map(byKey);
    }

    /** Reads all the ids first, since records that settle meanwhile would shift the pages. */
    private Future<Void> visit(long from, long to, Consumer<UnknownOutcome> visitor) {
        int count = (int) Math.min(to - from, Math.max(1, worker.backlog().unknown() + RecordStore.BATCH));
        return store.unknownIds(from, count).compose(ids -> {
            Iterator<Integer> starts = IntStream.iterate(0, at -> at < ids.size(), at -> at + RecordStore.BATCH)
                    .iterator();
            return new BatchPipeline().run(() -> {
                if (!starts.hasNext()) {
                    return null;
                }
                int start = starts.next();
                return store.find(ids.subList(start, Math.min(ids.size(), start + RecordStore.BATCH)), false)
                        .map(found -> {
                            found.stream()
                                    .map(StoredRecord::record)
                                    .filter(record -> record.phase().isUnknown())
                                    .map(UnknownOutcome::of)
                                    .forEach(visitor);
                            return null;
                        });
            });
        });
    }

    private Future<List<Resolution>> resolveEach(List<String> items, Function<String, Future<Resolution>> resolve) {
        return Futures.mapBounded(
                        items, RESOLVED_AT_ONCE, item -> resolve.apply(item).otherwise(Resolution.STATE_UNAVAILABLE))
                .compose(results -> worker.poll().otherwiseEmpty().map(results));
    }

    private Future<Resolution> resolve(String id, Ruling ruling) {
        AtomicReference<IdempotencyRecord> unknown = new AtomicReference<>();
        return journal.update(id, standing -> {
                    unknown.set(standing);
                    return standing.phase().isUnknown() && !isBeingCancelled(standing) ? ruled(standing, ruling) : null;
                })
                .map(update -> {
                    IdempotencyRecord standing = update.record();
                    if (standing == null) {
                        return Resolution.NOT_FOUND;
                    }
                    KeyPhase phase = standing.phase();
                    if (update.changed()) {
                        events.settled(
                                Objects.requireNonNull(unknown.get()),
                                phase,
                                KeyEvents.SettledBy.OPERATOR,
                                ruling.note());
                    } else if (phase.isRunning() || phase.isUnknown()) {
                        return Resolution.IN_PROGRESS;
                    }
                    return phase != KeyPhase.CANCELLED && phase.isSpent() == ruling.executed()
                            ? Resolution.RESOLVED
                            : Resolution.SETTLED_OTHERWISE;
                });
    }

    private boolean isBeingCancelled(IdempotencyRecord record) {
        return record.phase() == KeyPhase.CANCELLING
                && record.facts().has(Fact.WORKER)
                && record.nextAskAt() > store.now();
    }

    private IdempotencyRecord ruled(IdempotencyRecord unknown, Ruling ruling) {
        long expiry = Math.max(unknown.expiresAt(), clock.millis() + IdempotencyRecord.UNKNOWN_MILLIS);
        Answer answer = ruling.answer();
        if (answer != null) {
            return unknown.executed(
                    StoredAnswers.encode(
                            answer, Objects.requireNonNull(answer.body().whole())),
                    expiry);
        }
        return unknown.settled(ruling.executed() ? KeyPhase.EXECUTED : KeyPhase.FREE, expiry);
    }
}
