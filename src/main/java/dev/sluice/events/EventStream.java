package dev.sluice.events;

import dev.sluice.call.Clock;
import dev.sluice.redis.Keys;
import dev.sluice.redis.Link;
import dev.sluice.redis.Script;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** The events of all replicas, in a capped Redis Stream that each replica feeds from its memory. On the coordinator. */
final class EventStream {
    private static final String STREAM = Keys.global("events");
    private static final Script APPEND = Script.load("events-append");
    private static final long KEEP_SECONDS = Duration.ofDays(40).toSeconds();
    private static final long RENEW_MILLIS = Duration.ofHours(1).toMillis();
    private static final int CAP = 50_000;
    private static final int BATCH = 200;

    private final EventLog log;
    private final Link link;
    private final Clock clock;
    private final String replica;
    private final List<String> keys = List.of(STREAM, Keys.global("events:" + UUID.randomUUID()));
    private long stored;
    private long generation = -1;
    private long appendedAt;
    private Future<Void> flush = Future.succeededFuture();

    EventStream(EventLog log, Link link, Clock clock, String replica) {
        this.log = log;
        this.link = link;
        this.clock = clock;
        this.replica = replica;
    }

    /** How many of this process's events Redis has not confirmed. */
    long waiting() {
        return log.count() - stored;
    }

    /** Appends all that waits. After a reconnection it also asks what Redis still has, and puts back the rest. */
    Future<Void> flush() {
        if (flush.isComplete()) {
            flush = catchUp();
        }
        return flush;
    }

    /** One event more than the page's limit, if there is one. */
    Future<List<JsonObject>> read(Page page) {
        String low = page.after() == null ? "-" : "(" + page.after();
        String high = page.before() == null ? "+" : "(" + page.before();
        if (high.equals("(0-0")) {
            // Redis calls this range an error.
            return Future.succeededFuture(List.of());
        }
        Request range = page.forward()
                ? Request.cmd(Command.XRANGE, STREAM, low, high, "COUNT", page.limit() + 1)
                : Request.cmd(Command.XREVRANGE, STREAM, high, low, "COUNT", page.limit() + 1);
        return link.send(range)
                .map(entries -> entries.stream()
                        .map(entry -> JsonObject.of("id", entry.get(0).toString())
                                .mergeIn(new JsonObject(entry.get(1).get(1).toBuffer())))
                        .toList());
    }

    private Future<Void> catchUp() {
        long server = link.generation();
        if (waiting() == 0 && server == generation && clock.millis() - appendedAt < RENEW_MILLIS) {
            return Future.succeededFuture();
        }
        List<Object> arguments = new ArrayList<>(List.of(KEEP_SECONDS, CAP, stored));
        for (Event event : batch()) {
            arguments.add(event.number());
            arguments.add(event.json(replica).encode());
        }
        return link.eval(APPEND, keys, arguments).compose(last -> {
            stored = last.toLong();
            generation = server;
            appendedAt = clock.millis();
            return catchUp();
        });
    }

    private List<Event> batch() {
        List<Event> batch = new ArrayList<>(log.after(stored, BATCH));
        long missing = batch.isEmpty() ? 0 : batch.get(0).number() - stored - 1;
        if (missing > 0) {
            String text = missing + " events left memory before Redis had them. They are in this replica's log.";
            batch.add(0, new Event(stored + missing, batch.get(0).time(), "events-dropped", null, text));
        }
        return batch;
    }
}
