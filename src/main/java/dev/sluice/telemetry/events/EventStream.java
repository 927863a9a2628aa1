package dev.sluice.telemetry.events;

import dev.sluice.core.Clock;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisKeys;
import dev.sluice.redis.RedisLink;
import dev.sluice.status.LenientJson;
import dev.sluice.telemetry.events.EventLog.NumberedEvent;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** The events of all replicas, in a capped Redis Stream that each replica feeds from its memory. On the coordinator. */
final class EventStream {
    private static final String STREAM = RedisKeys.global("events");
    private static final LuaScript APPEND = LuaScript.load("events-append");
    private static final long KEEP_SECONDS = Duration.ofDays(40).toSeconds();
    private static final long RENEW_MILLIS = Duration.ofHours(1).toMillis();
    private static final int CAP = 50_000;
    private static final int BATCH = 200;

    private final EventLog log;
    private final RedisLink link;
    private final Clock clock;
    private final String replica;
    private final List<String> keys = List.of(STREAM, RedisKeys.global("events:" + UUID.randomUUID()));
    private long stored;
    private long generation = -1;
    private long appendedAt;
    private Future<Void> flush = Future.succeededFuture();

    EventStream(EventLog log, RedisLink link, Clock clock, String replica) {
        this.log = log;
        this.link = link;
        this.clock = clock;
        this.replica = replica;
    }

    /** How many of this process's events Redis has not confirmed. */
    long waiting() {
        return log.count() - stored;
    }

    /** Appends all that waits. After a reconnection it also asks what Redis still has, and appends the rest again. */
    Future<Void> flush() {
        if (flush.isComplete()) {
            flush = catchUp();
        }
        return flush;
    }

    /** Fills {@code page} by small reads, one after another, since slot grants share this connection. */
    Future<EventPage> read(EventPage page) {
        EventRange rest = page.rest();
        String low = rest.after() == null ? "-" : "(" + rest.after();
        String high = rest.before() == null ? "+" : "(" + rest.before();
        if (high.equals("(0-0")) {
            // Redis calls this range an error.
            return Future.succeededFuture(page);
        }
        Request range = rest.forward()
                ? Request.cmd(Command.XRANGE, STREAM, low, high, "COUNT", BATCH)
                : Request.cmd(Command.XREVRANGE, STREAM, high, low, "COUNT", BATCH);
        return link.send(range)
                .compose(entries ->
                        entries.stream().map(EventStream::parse).allMatch(page::offer) && entries.size() == BATCH
                                ? read(page)
                                : Future.succeededFuture(page));
    }

    private static LoggedEvent parse(Response entry) {
        LenientJson json = new LenientJson(new JsonObject(entry.get(1).get(1).toBuffer()));
        return new LoggedEvent(
                EventId.parse(entry.get(0).toString()).orElseThrow(), json.text("replica"), Event.fromJson(json));
    }

    private Future<Void> catchUp() {
        long server = link.generation();
        if (waiting() == 0 && server == generation && clock.millis() - appendedAt < RENEW_MILLIS) {
            return Future.succeededFuture();
        }
        List<Object> arguments = new ArrayList<>(List.of(KEEP_SECONDS, CAP, stored));
        for (NumberedEvent next : batch()) {
            arguments.add(next.id().number());
            arguments.add(next.event().toJson(replica).encode());
        }
        return link.eval(APPEND, keys, arguments).compose(last -> {
            stored = last.toLong();
            generation = server;
            appendedAt = clock.millis();
            return catchUp();
        });
    }

    private List<NumberedEvent> batch() {
        List<NumberedEvent> batch = new ArrayList<>(log.after(stored, BATCH));
        long missing = batch.isEmpty() ? 0 : batch.get(0).id().number() - stored - 1;
        if (missing > 0) {
            String text = missing + " events left memory before Redis had them. They are in this replica's log.";
            long time = batch.get(0).event().time();
            Event dropped = Event.once(new Event.EventSubject("events-dropped", null, text, null), time);
            batch.add(0, new NumberedEvent(new EventId(time, stored + missing), dropped));
        }
        return batch;
    }
}
