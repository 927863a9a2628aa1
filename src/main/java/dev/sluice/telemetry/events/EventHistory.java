package dev.sluice.telemetry.events;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.Drainable;
import dev.sluice.core.Loop;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisLinks;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The event log as an operator reads it: every replica's from Redis, or else this replica's from memory. */
@Singleton
public final class EventHistory implements Drainable {
    private static final long TICK_MILLIS = 500;

    private final EventLog log;
    private final Loop loop;
    private final String replica;
    private final @Nullable EventStream stream;

    @Inject
    EventHistory(EventLog log, RedisLinks links, Loop loop, Fleet fleet) {
        this(log, links.state(), loop, fleet.replicaId());
    }

    EventHistory(EventLog log, @Nullable RedisLink link, Loop loop, String replica) {
        this.log = log;
        this.loop = loop;
        this.replica = replica;
        this.stream = link == null ? null : new EventStream(log, link, loop, replica);
    }

    void start(@Observes StartupEvent started) {
        if (stream != null) {
            log.onRecord(() -> loop.execute(this::flush));
        }
        loop.execute(this::tick);
    }

    /** On the coordinator. */
    public Future<JsonObject> read(EventRange range) {
        log.releaseBriefRepeats();
        EventStream shared = stream;
        if (shared == null) {
            return Future.succeededFuture(fromMemory(range).toJson(false));
        }
        return flush().compose(flushed -> shared.read(new EventPage(range)))
                .map(page -> page.toJson(shared.waiting() > 0))
                .otherwise(away -> fromMemory(range).toJson(true));
    }

    @Override
    public Future<Void> drain() {
        log.releaseAllRepeats();
        return flush();
    }

    private Future<Void> flush() {
        return stream == null ? Future.succeededFuture() : stream.flush().otherwiseEmpty();
    }

    private void tick() {
        log.releaseDueRepeats();
        flush().onComplete(ended -> loop.schedule(TICK_MILLIS, this::tick));
    }

    private EventPage fromMemory(EventRange range) {
        List<EventLog.NumberedEvent> events = new ArrayList<>(log.after(0, EventLog.CAPACITY));
        if (!range.forward()) {
            Collections.reverse(events);
        }
        EventPage page = new EventPage(range);
        for (EventLog.NumberedEvent next : events) {
            if (range.contains(next.id()) && !page.offer(new LoggedEvent(next.id(), replica, next.event()))) {
                break;
            }
        }
        return page;
    }
}
