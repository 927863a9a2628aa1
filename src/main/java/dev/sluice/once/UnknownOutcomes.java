package dev.sluice.once;

import dev.sluice.call.Clock;
import dev.sluice.call.Coordinator;
import dev.sluice.call.Events;
import dev.sluice.once.Receipt.State;
import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** What an operator does about keyed calls that may have been sent. On the coordinator; fails while Redis is away. */
@Singleton
public final class UnknownOutcomes {
    /** What came of resolving one. */
    public enum Resolution {
        RESOLVED,
        NO_SUCH_ID,
        STILL_RUNNING,
        /** The key has been freed or used up meanwhile, and not as the operator says. */
        SETTLED_OTHERWISE
    }

    private final Clock clock;
    private final Records records;
    private final OnceLayer layer;
    private final Events events;

    @Inject
    UnknownOutcomes(Coordinator coordinator, Records records, OnceLayer layer, Events events) {
        this.clock = coordinator;
        this.records = records;
        this.layer = layer;
        this.events = events;
    }

    public Future<JsonObject> list(String upstream, int offset, int limit) {
        ReceiptStore store = records.store();
        return store.countUnknown(upstream)
                .compose(total -> store.unknown(upstream, offset, limit)
                        .map(page -> JsonObject.of(
                                "total",
                                total,
                                "unknown-outcomes",
                                new JsonArray(page.stream()
                                        .map(UnknownOutcomes::describe)
                                        .toList()))));
    }

    public Future<Resolution> resolve(String upstream, String id, boolean executed) {
        ReceiptStore store = records.store();
        return store.find(upstream, id).compose(found -> {
            if (found.isEmpty() || found.get().state() != State.UNKNOWN) {
                return Future.succeededFuture(standing(found, executed));
            }
            Receipt unknown = found.get();
            Receipt resolved = unknown.as(
                    executed ? State.EXECUTED : State.FREE,
                    Math.max(unknown.expiresAt(), clock.millis() + Receipt.UNKNOWN_MILLIS));
            // The call's own answer, or another claim, may come between; the second look tells.
            return store.put(List.of(resolved))
                    .compose(done -> store.find(upstream, id))
                    .map(after -> {
                        boolean overtaken =
                                after.filter(now -> now.supersedes(resolved)).isPresent();
                        if (overtaken) {
                            return standing(after, executed);
                        }
                        records.journal().remember(resolved);
                        events.record(
                                "resolve",
                                upstream,
                                "An operator resolved the unknown outcome " + id + " as "
                                        + (executed ? "executed." : "not executed."));
                        layer.recount(upstream);
                        return Resolution.RESOLVED;
                    });
        });
    }

    private static Resolution standing(Optional<Receipt> found, boolean executed) {
        return found.map(receipt -> switch (receipt.state()) {
                    case RUNNING, UNKNOWN -> Resolution.STILL_RUNNING;
                    case FREE -> executed ? Resolution.SETTLED_OTHERWISE : Resolution.RESOLVED;
                    case EXECUTED, ANSWERED -> executed ? Resolution.RESOLVED : Resolution.SETTLED_OTHERWISE;
                })
                .orElse(Resolution.NO_SUCH_ID);
    }

    private static JsonObject describe(Receipt receipt) {
        return JsonObject.of("id", receipt.id())
                .mergeIn(new JsonObject(receipt.call()))
                .put("sent-at", Instant.ofEpochMilli(receipt.firstSent()).toString());
    }
}
