package dev.sluice.idempotency.deferred;

import dev.sluice.core.Futures;
import dev.sluice.idempotency.due.DueWorker;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What an operator does with one upstream's deferred calls that have not been sent. On the coordinator. */
public final class WaitingCalls {
    private static final int WITHDRAWN_AT_ONCE = 20;

    /** A call as an operator sees it. */
    public record ListedCall(
            String id, @Nullable String key, @Nullable String callId, Deferral deferral) {}

    public record CallPage(long total, List<ListedCall> calls) {}

    private final String upstream;
    private final RecordStore store;
    private final DueWorker worker;
    private final DeferredEndings endings;

    WaitingCalls(String upstream, RecordStore store, DueWorker worker, DeferredEndings endings) {
        this.upstream = upstream;
        this.store = store;
        this.worker = worker;
        this.endings = endings;
    }

    /** Route by route, each in its order; only those of {@code route} unless that is null. Fails while the store is away. */
    public Future<CallPage> list(@Nullable String route, long offset, int limit) {
        return worker.poll().compose(polled -> {
            RecordStore.Backlog backlog = worker.backlog();
            List<Future<List<ListedCall>>> parts = new ArrayList<>();
            long before = 0;
            for (String name : route == null ? DeferredBacklog.routes(backlog) : List.of(route)) {
                for (String list : List.of(DuePlace.TAKEN + name, DuePlace.WAITING + name)) {
                    long end = Math.min(backlog.size(list), offset + limit - before);
                    for (long from = Math.max(0, offset - before); from < end; from += RecordStore.BATCH) {
                        parts.add(read(list, from, (int) Math.min(RecordStore.BATCH, end - from)));
                    }
                    before += backlog.size(list);
                }
            }
            long total = before;
            return Future.all(parts)
                    .map(all -> new CallPage(
                            total,
                            parts.stream()
                                    .flatMap(part -> part.result().stream())
                                    .distinct()
                                    .toList()));
        });
    }

    /** A result for each id. Never fails. */
    public Future<List<Withdrawal>> withdraw(List<String> ids) {
        return Futures.mapBounded(ids, WITHDRAWN_AT_ONCE, this::withdrawOne)
                .compose(results -> worker.poll().otherwiseEmpty().map(results));
    }

    private Future<Withdrawal> withdrawOne(String text) {
        DeferredCallId id = DeferredCallId.parse(text);
        return id == null || !id.upstream().equals(upstream)
                ? Future.succeededFuture(Withdrawal.NOT_FOUND)
                : endings.withdraw(id, true);
    }

    private Future<List<ListedCall>> read(String list, long offset, int limit) {
        return store.due(list, Long.MAX_VALUE, offset, limit)
                .compose(ids -> store.find(ids, false))
                .map(found -> found.stream()
                        .map(StoredRecord::record)
                        .filter(record -> record.phase().isRunning())
                        .flatMap(record -> Stream.ofNullable(record.deferral())
                                .map(deferral -> new ListedCall(
                                        DeferredCallId.of(record, deferral).text(),
                                        record.ofCall("key"),
                                        record.ofCall("call-id"),
                                        deferral)))
                        .toList());
    }
}
