package dev.sluice.cache;

import dev.sluice.redis.Keys;
import dev.sluice.redis.Link;
import dev.sluice.redis.Script;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.redis.client.Response;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Runs the cache's scripts, which all begin with {@code cache-marks.lua}. On the coordinator only, but for the stamp. */
final class Scripts {
    /** How long Redis remembers a purge that no entry needs. A load that takes longer is not stored there. */
    static final long HORIZON_MILLIS = 120_000;

    private static final Script FIND = Script.load("cache-marks", "cache-find");
    private static final Script SAVE = Script.load("cache-marks", "cache-save");
    private static final Script PURGE = Script.load("cache-marks", "cache-purge");

    private final Link link;
    private final Map<String, Long> stamps = new ConcurrentHashMap<>();

    Scripts(Link link) {
        this.link = link;
    }

    static String entryKey(Key key) {
        return Keys.of(key.upstream, "cache:entry:" + key.digest());
    }

    static String leaseKey(Key key) {
        return Keys.of(key.upstream, "cache:loader:" + key.digest());
    }

    /** The last time that the upstream's Redis told, and so one that has passed. Any thread may ask. */
    long lastStamp(String upstream) {
        return stamps.getOrDefault(upstream, 0L);
    }

    Future<Response> find(Key key, @Nullable Copy held, String owner, long leaseMillis) {
        return run(
                        FIND,
                        key.upstream,
                        List.of(entryKey(key), leaseKey(key)),
                        held == null ? "" : String.join(" ", held.entry.marks()),
                        held == null ? 0 : held.began.stamp(),
                        held == null ? 0 : held.vouched.stamp(),
                        owner,
                        leaseMillis)
                .onSuccess(reply -> stamps.put(key.upstream, reply.get(0).toLong()));
    }

    Future<Response> save(Key key, List<String> marks, long began, long keepMillis, Buffer data) {
        return run(SAVE, key.upstream, List.of(entryKey(key)), String.join(" ", marks), began, keepMillis, data);
    }

    /** {@code at} is 0, or the stamp of an earlier purge that is repeated. */
    Future<Response> purge(String upstream, Collection<String> marks, long at, Store.Watch watch, String sender) {
        return run(
                        PURGE,
                        upstream,
                        List.of(markPrefix(upstream) + Marks.all(upstream)),
                        String.join(" ", marks),
                        at,
                        String.join(" ", watch.marks()),
                        watch.since().stamp(),
                        SharedPurges.CHANNEL,
                        sender)
                .onSuccess(reply -> stamps.merge(upstream, reply.get(0).toLong(), Math::max));
    }

    private Future<Response> run(Script script, String upstream, List<String> keys, Object... own) {
        List<Object> arguments = new ArrayList<>(List.of(markPrefix(upstream), Marks.all(upstream), HORIZON_MILLIS));
        Collections.addAll(arguments, own);
        return link.eval(script, keys, arguments);
    }

    private static String markPrefix(String upstream) {
        return Keys.of(upstream, "cache:mark:");
    }
}
