package dev.sluice.idempotency.store;

import dev.sluice.core.Clock;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.record.IdempotencyRecord;
import io.vertx.core.Future;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A single node's records. It never forgets a key early: when it is full, it takes no new ones. */
public final class MemoryRecordStore implements RecordStore {
    private record DueEntry(DuePlace place, String id) {}

    private static final Comparator<DueEntry> DUE_ORDER =
            Comparator.<DueEntry>comparingLong(entry -> entry.place.order()).thenComparing(DueEntry::id);

    private final String upstream;
    private final Clock clock;
    private final BoundedRecords records;
    private final long epochOrigin;
    private final Set<String> unknown = new LinkedHashSet<>();
    private final Map<String, DueEntry> dueById = new HashMap<>();
    private final Map<String, TreeSet<DueEntry>> lists = new HashMap<>();

    public MemoryRecordStore(String upstream, Clock clock, BoundedRecords records) {
        this.upstream = upstream;
        this.clock = clock;
        this.records = records;
        this.epochOrigin = clock.epochMillis() - clock.millis();
    }

    @Override
    public long now() {
        return epochOrigin + clock.millis();
    }

    @Override
    public String epoch() {
        return "memory";
    }

    @Override
    public long deadlineMillis() {
        return 0;
    }

    @Override
    public boolean isRestored() {
        return true;
    }

    @Override
    public boolean missedWithin(long millis) {
        return false;
    }

    @Override
    public Future<Swap> compareAndSet(@Nullable IdempotencyRecord expected, IdempotencyRecord next) {
        IdempotencyRecord standing = get(next.id());
        if (standing == null
                ? expected != null
                : expected == null || !expected.version().equals(standing.version())) {
            return Future.succeededFuture(new Swap(false, standing == null ? null : new StoredRecord(standing, true)));
        }
        if ((standing == null || standing.phase().isFree()) && next.phase().isRunning() && records.full()) {
            return Future.failedFuture(new Refusal(
                    Problem.OVERLOADED,
                    "This node holds as many idempotency keys as SLUICE_RECORD_MEMORY allows.",
                    10_000));
        }
        put(next);
        return Future.succeededFuture(Swap.DONE);
    }

    @Override
    public Future<Void> merge(List<IdempotencyRecord> merged) {
        merged.forEach(this::put);
        return Future.succeededFuture();
    }

    /** Every owner is in this process, so no lease can lapse. */
    @Override
    public Future<List<Boolean>> renew(List<IdempotencyRecord> running) {
        return Future.succeededFuture(Collections.nCopies(running.size(), true));
    }

    @Override
    public Future<List<StoredRecord>> find(List<String> ids, boolean withAnswers) {
        ids.forEach(this::file);
        return Future.succeededFuture(ids.stream()
                .flatMap(id -> Stream.ofNullable(get(id)))
                .map(record -> new StoredRecord(record, true))
                .toList());
    }

    @Override
    public Future<Backlog> poll() {
        unknown.stream().takeWhile(id -> get(id) == null).toList().forEach(this::file);
        Map<String, DueSummary> summaries = new HashMap<>();
        lists.forEach((name, list) -> summaries.put(
                name, new DueSummary(list.size(), list.first().place.at())));
        return Future.succeededFuture(new Backlog(unknown.size(), List.of(), summaries));
    }

    @Override
    public Future<List<String>> due(String list, long until, long offset, int limit) {
        return Future.succeededFuture(Stream.ofNullable(lists.get(list))
                .flatMap(TreeSet::stream)
                .takeWhile(entry -> entry.place.at() <= until)
                .skip(offset)
                .limit(limit)
                .map(DueEntry::id)
                .toList());
    }

    @Override
    public Future<List<String>> unknownIds(long offset, int limit) {
        return Future.succeededFuture(unknown.stream().skip(offset).limit(limit).toList());
    }

    private @Nullable IdempotencyRecord get(String id) {
        IdempotencyRecord record = records.get(id);
        return record != null && record.upstream().equals(upstream) ? record : null;
    }

    private void put(IdempotencyRecord record) {
        records.put(record);
        file(record.id());
    }

    private void file(String id) {
        IdempotencyRecord record = get(id);
        if (record != null && record.phase().isUnknown()) {
            unknown.add(id);
        } else {
            unknown.remove(id);
        }
        DueEntry old = dueById.remove(id);
        if (old != null) {
            lists.computeIfPresent(old.place.list(), (name, list) -> list.remove(old) && list.isEmpty() ? null : list);
        }
        if (record != null && record.due().isListed()) {
            DueEntry entry = new DueEntry(record.due(), id);
            dueById.put(id, entry);
            lists.computeIfAbsent(record.due().list(), name -> new TreeSet<>(DUE_ORDER))
                    .add(entry);
        }
    }
}
