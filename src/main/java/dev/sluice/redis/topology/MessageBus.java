package dev.sluice.redis.topology;

import dev.sluice.core.Loop;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisKeys;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.client.Denials;
import dev.sluice.redis.client.RedisConnector;
import dev.sluice.redis.client.Subscriptions;
import io.vertx.core.Future;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.net.URI;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Messages between replicas: by Pub/Sub, and through a polled stream where a Redis user has no channels.
 *
 * <p>Replicas may connect as different users. One that is denied says so in the stream every few seconds, and every
 * replica looks there once a second. While any is denied, all of them also write to the stream and poll it quickly.
 */
final class MessageBus {
    private static final String STREAM = RedisKeys.global("messages");
    private static final LuaScript APPEND = LuaScript.load("messages-append");
    private static final long TICK_MILLIS = 100;
    private static final long IDLE_POLL_MILLIS = 1000;
    private static final long ANNOUNCE_MILLIS = 3000;
    private static final long KEEP_MILLIS = 10_000;
    private static final int PAGE = 1000;

    private final RedisLink link;
    private final Loop loop;
    private final Denials denials;
    private final Subscriptions subscriptions;
    private String cursor = "-";
    private long generation;
    private long deniedUntil = Long.MIN_VALUE;
    private long streamNeededUntil = Long.MIN_VALUE;
    private long nextAnnouncement = Long.MIN_VALUE;
    private long nextIdlePoll = Long.MIN_VALUE;
    private boolean polling;
    private boolean closed;

    MessageBus(RedisLink link, RedisConnector connector, Denials denials) {
        this.link = link;
        this.loop = connector.loop();
        this.denials = denials;
        this.subscriptions = new Subscriptions(connector, this::denied);
    }

    void subscribe(String channel, Consumer<String> listener) {
        subscriptions.add(channel, listener);
        if (!polling) {
            polling = true;
            loop.schedule(TICK_MILLIS, this::tick);
        }
    }

    Future<Void> publish(String channel, String message) {
        Future<Response> published = link.send(Request.cmd(Command.PUBLISH, channel, message));
        return published.transform(result -> {
            if (result.failed() && Denials.isDenial(result.cause())) {
                denied();
            }
            return channelsReachAll() ? published.mapEmpty() : append(channel, message);
        });
    }

    boolean channelsReachAll() {
        return loop.millis() >= streamNeededUntil;
    }

    /** Subscribes on {@code server} from now on, or nowhere for null. */
    void follow(@Nullable URI server) {
        subscriptions.follow(server);
    }

    void close() {
        closed = true;
        follow(null);
    }

    private void denied() {
        denials.channels();
        deniedUntil = loop.millis() + KEEP_MILLIS;
        streamNeededUntil = deniedUntil;
    }

    private boolean isDenied() {
        return loop.millis() < deniedUntil;
    }

    private Future<Void> append(String channel, String message) {
        return link.eval(APPEND, List.of(STREAM), List.of(KEEP_MILLIS, channel, message, isDenied() ? 1 : 0))
                .mapEmpty();
    }

    private void tick() {
        if (closed) {
            return;
        }
        long now = loop.millis();
        if (!link.available() || (channelsReachAll() && now < nextIdlePoll)) {
            loop.schedule(TICK_MILLIS, this::tick);
            return;
        }
        nextIdlePoll = now + IDLE_POLL_MILLIS;
        if (isDenied() && now >= nextAnnouncement) {
            nextAnnouncement = now + ANNOUNCE_MILLIS;
            append("", "");
        }
        read().onComplete(done -> loop.schedule(TICK_MILLIS, this::tick));
    }

    private Future<Void> read() {
        if (generation != link.generation()) {
            // Ids come from the server's clock, and another server's may be behind.
            generation = link.generation();
            cursor = "-";
        }
        return link.send(Request.cmd(Command.XRANGE, STREAM, cursor, "+", "COUNT", PAGE))
                .compose(entries -> {
                    entries.forEach(this::deliver);
                    return entries.size() == PAGE ? read() : Future.succeededFuture();
                });
    }

    private void deliver(Response entry) {
        cursor = "(" + entry.get(0);
        Response fields = entry.get(1);
        if (fields.get(5).toString().equals("1")) {
            streamNeededUntil = loop.millis() + KEEP_MILLIS;
        }
        subscriptions.deliver(fields.get(1).toString(), fields.get(3).toString());
    }
}
