package dev.sluice.idempotency.due;

import dev.sluice.core.Loop;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.store.RecordJournal;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Polls one upstream's store for due records and for claims whose replica has fallen silent.
 *
 * <p>A worker takes a record by moving its due time a lease ahead, and goes on moving it while it works. So one replica
 * works on a record at a time, and if that dies the record simply falls due again.
 */
public final class DueWorker {
    public static final long LEASE_MILLIS = 6000;

    private static final long POLL_MILLIS = 500;

    private final Loop loop;
    private final RecordJournal journal;
    private final RecordStore store;
    private final List<DueJob> jobs = new ArrayList<>();
    private final Function<StoredRecord, Future<Void>> endLapsed;
    private final Supplier<String> tokens;
    private final Map<String, Set<String>> workingByList = new HashMap<>();
    private final Set<Future<Void>> underWay = new HashSet<>();
    private final Set<String> reading = new HashSet<>();
    private final List<Consumer<RecordStore.Backlog>> listeners = new ArrayList<>();
    private volatile RecordStore.Backlog backlog = RecordStore.Backlog.EMPTY;
    private Future<Void> polling = Future.succeededFuture();
    private @Nullable Future<Void> nextPoll;
    private boolean stopped;

    public DueWorker(
            Loop loop, RecordJournal journal, Function<StoredRecord, Future<Void>> endLapsed, Supplier<String> tokens) {
        this.loop = loop;
        this.journal = journal;
        this.store = journal.store();
        this.endLapsed = endLapsed;
        this.tokens = tokens;
    }

    /** Whether {@code standing} is still held by the worker that took it as {@code taken}. */
    public static boolean isStillHeld(IdempotencyRecord taken, IdempotencyRecord standing) {
        return standing.isSameClaimAs(taken)
                && standing.due().list().equals(taken.due().list())
                && Objects.equals(
                        standing.facts().text(Fact.WORKER), taken.facts().text(Fact.WORKER));
    }

    public void add(DueJob job) {
        jobs.add(job);
    }

    /** Tells {@code listener} of every poll that succeeds. */
    public void onPoll(Consumer<RecordStore.Backlog> listener) {
        listeners.add(listener);
    }

    public void start() {
        Runnable next = () -> {
            if (!stopped) {
                poll().onComplete(ignored -> start());
            }
        };
        if (store.isDurable()) {
            // Polls share PostgreSQL's few connections with payments, which must not wait behind all upstreams' at
            // once.
            loop.schedule(POLL_MILLIS, next);
        } else {
            loop.scheduleAligned(POLL_MILLIS, next);
        }
    }

    /** Takes no more records, and completes when the work on those that it has taken has ended. */
    public Future<Void> stop() {
        stopped = true;
        return Future.join(List.copyOf(underWay)).otherwiseEmpty().mapEmpty();
    }

    /** The counts of the last poll that succeeded. Any thread may ask. */
    public RecordStore.Backlog backlog() {
        return backlog;
    }

    /** Completes with a poll that begins after this call. Calls that come during one poll share the next. */
    public Future<Void> poll() {
        if (nextPoll != null) {
            return nextPoll;
        }
        if (polling.isComplete()) {
            polling = pollOnce();
            return polling;
        }
        nextPoll = polling.transform(earlier -> {
            nextPoll = null;
            polling = pollOnce();
            return polling;
        });
        return nextPoll;
    }

    private Future<Void> pollOnce() {
        return store.poll().compose(found -> {
            backlog = found;
            found.lists().forEach((list, summary) -> {
                if (summary.firstAt() <= dueUntil()) {
                    jobs.stream().filter(job -> job.serves(list)).forEach(job -> takeDue(job, list));
                }
            });
            listeners.forEach(listener -> listener.accept(found));
            return store.find(found.silent(), false).compose(this::endAllLapsed);
        });
    }

    private Future<Void> endAllLapsed(List<StoredRecord> silent) {
        List<Future<Void>> endings =
                silent.stream().filter(StoredRecord::hasLapsed).map(endLapsed).toList();
        return endings.isEmpty()
                ? Future.succeededFuture()
                : Future.join(endings).transform(ended -> ended.succeeded() ? pollOnce() : Future.succeededFuture());
    }

    /** This replica's idea of the store's clock runs a little behind it. */
    private long dueUntil() {
        return store.now() + store.deadlineMillis();
    }

    private void takeDue(DueJob job, String list) {
        Set<String> working = workingByList.computeIfAbsent(list, ignored -> new HashSet<>());
        int room = stopped ? 0 : job.room(working.size());
        if (room == 0 || !reading.add(list)) {
            return;
        }
        store.due(list, store.now(), 0, room).onComplete(read -> {
            reading.remove(list);
            List<String> ids = read.succeeded() && !stopped ? read.result() : List.of();
            ids.stream()
                    .filter(working::add)
                    .toList()
                    .forEach(id -> work(job, list, id).onComplete(done -> {
                        working.remove(id);
                        if (done.succeeded() && working.size() <= ids.size() / 2) {
                            loop.schedule(1, () -> takeDue(job, list));
                        }
                    }));
        });
    }

    private Future<Void> work(DueJob job, String list, String id) {
        String token = tokens.get();
        Future<Void> work = journal.update(
                        id,
                        record -> record.due().list().equals(list) && record.dueAt() <= dueUntil()
                                ? record.rescheduled(
                                        store.now() + LEASE_MILLIS,
                                        record.facts().with(Fact.WORKER, token))
                                : null)
                .compose(update -> update.changed()
                        ? hold(job, Objects.requireNonNull(update.record()))
                        : Future.succeededFuture());
        underWay.add(work);
        return work.onComplete(ended -> underWay.remove(work));
    }

    private Future<Void> hold(DueJob job, IdempotencyRecord taken) {
        Future<Void> running = job.run(taken);
        renewLater(taken, running);
        return running;
    }

    private void renewLater(IdempotencyRecord taken, Future<Void> running) {
        Runnable cancel = loop.schedule(LEASE_MILLIS / 3, () -> {
            renewLater(taken, running);
            journal.update(
                    taken.id(),
                    standing -> !running.isComplete() && isStillHeld(taken, standing)
                            ? standing.rescheduled(store.now() + LEASE_MILLIS, standing.facts())
                            : null);
        });
        running.onComplete(ignored -> cancel.run());
    }
}
