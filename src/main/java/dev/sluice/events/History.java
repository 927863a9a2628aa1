package dev.sluice.events;

import dev.sluice.call.Drainable;
import dev.sluice.call.Loop;
import dev.sluice.redis.Fleet;
import dev.sluice.redis.Link;
import dev.sluice.redis.Links;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The event log as an operator reads it: every replica's from Redis, or else this replica's from memory. */
@Singleton
public final class History implements Drainable {
    private static final long RETRY_MILLIS = 500;

    private final EventLog log;
    private final Loop loop;
    private final String replica;
    private final @Nullable EventStream stream;

    @Inject
    History(EventLog log, Links links, Loop loop, Fleet fleet) {
        this(log, links.state(), loop, fleet.replicaId());
    }

    History(EventLog log, @Nullable Link link, Loop loop, String replica) {
        this.log = log;
        this.loop = loop;
        this.replica = replica;
        this.stream = link == null ? null : new EventStream(log, link, loop, replica);
    }

    void start(@Observes StartupEvent started) {
        if (stream != null) {
            log.onRecord(() -> loop.execute(this::drain));
            loop.execute(this::retry);
        }
    }

    /** On the coordinator. */
    public Future<JsonObject> read(Page page) {
        EventStream shared = stream;
        if (shared == null) {
            return Future.succeededFuture(answer(page, remembered(page), false));
        }
        return drain().compose(flushed -> shared.read(page))
                .map(events -> answer(page, events, shared.waiting() > 0))
                .otherwise(away -> answer(page, remembered(page), true));
    }

    @Override
    public Future<Void> drain() {
        return stream == null ? Future.succeededFuture() : stream.flush().otherwiseEmpty();
    }

    private void retry() {
        drain().onComplete(ended -> loop.schedule(RETRY_MILLIS, this::retry));
    }

    private List<JsonObject> remembered(Page page) {
        Comparator<Event> oldestFirst = Comparator.comparingLong(Event::number);
        return log.after(0, EventLog.CAPACITY).stream()
                .filter(event -> page.holds(event.id()))
                .sorted(page.forward() ? oldestFirst : oldestFirst.reversed())
                .limit(page.limit() + 1L)
                .map(event -> JsonObject.of("id", event.id().toString()).mergeIn(event.json(replica)))
                .toList();
    }

    private static JsonObject answer(Page page, List<JsonObject> events, boolean partial) {
        boolean more = events.size() > page.limit();
        return new JsonObject()
                .put("events", new JsonArray(more ? events.subList(0, page.limit()) : events))
                .put("next", more ? events.get(page.limit() - 1).getString("id") : null)
                .put("partial", partial);
    }
}
