package dev.sluice.cache.store;

import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisKeys;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs the cache's Lua scripts, which all begin with {@code cache-common.lua}. On the coordinator, unless noted. */
final class CacheScripts {
    /** How long Redis remembers a purge that no entry needs. A load that takes longer is not stored there. */
    static final long HORIZON_MILLIS = 120_000;

    private static final LuaScript FIND = LuaScript.load("cache-common", "cache-find");
    private static final LuaScript SAVE = LuaScript.load("cache-common", "cache-save");
    private static final LuaScript PURGE = LuaScript.load("cache-common", "cache-purge");

    private static final int MAX_FINDS = 3;

    private final RedisLink link;
    private final Map<String, Long> redisMicrosByUpstream = new ConcurrentHashMap<>();

    CacheScripts(RedisLink link) {
        this.link = link;
    }

    static String entryKey(CacheKey key) {
        return RedisKeys.of(key.upstream, "cache:entry:" + key.digest());
    }

    static String leaseKey(CacheKey key) {
        return RedisKeys.of(key.upstream, "cache:loader:" + key.digest());
    }

    /** The last time that the upstream's Redis reported, which is therefore in the past. Any thread may ask. */
    long lastRedisMicros(String upstream) {
        return redisMicrosByUpstream.getOrDefault(upstream, 0L);
    }

    /** A script must declare its keys, so an entry with tags that this replica cannot foresee takes a second round trip. */
    Future<FindReply> find(CacheKey key, @Nullable LocalEntry held, String owner, long leaseMillis) {
        return find(key, held, owner, leaseMillis, List.of(key.pathTag()), 1);
    }

    private Future<FindReply> find(
            CacheKey key,
            @Nullable LocalEntry held,
            String owner,
            long leaseMillis,
            List<String> expectedTags,
            int round) {
        return run(
                        FIND,
                        key.upstream,
                        List.of(entryKey(key), leaseKey(key)),
                        Stream.concat(
                                expectedTags.stream(), held == null ? Stream.empty() : held.entry.purgeTags().stream()),
                        held == null ? "" : String.join(" ", held.entry.purgeTags()),
                        held == null ? 0 : held.began.redisMicros(),
                        held == null ? 0 : held.verified.redisMicros(),
                        owner,
                        leaseMillis)
                .compose(reply -> {
                    redisMicrosByUpstream.put(key.upstream, reply.get(0).toLong());
                    if (!reply.get(1).toString().equals("UNDECLARED")) {
                        return Future.succeededFuture(new FindReply(reply));
                    }
                    return round == MAX_FINDS
                            ? Future.failedFuture(new RedisNotReady())
                            : find(
                                    key,
                                    held,
                                    owner,
                                    leaseMillis,
                                    List.of(reply.get(2).toString().split(" ")),
                                    round + 1);
                });
    }

    Future<Response> save(CacheKey key, List<String> purgeTags, long began, long keepMillis, Buffer data) {
        return run(
                SAVE,
                key.upstream,
                List.of(entryKey(key)),
                purgeTags.stream(),
                String.join(" ", purgeTags),
                began,
                keepMillis,
                data);
    }

    /** {@code at} is 0 for a new purge, or Redis's time of an earlier purge that is being repeated. */
    Future<Response> purge(
            String upstream, Collection<String> purgeTags, long at, CacheStore.PurgeWatch watch, String sender) {
        return run(
                        PURGE,
                        upstream,
                        List.of(),
                        Stream.concat(purgeTags.stream(), watch.purgeTags().stream()),
                        String.join(" ", purgeTags),
                        at,
                        String.join(" ", watch.purgeTags()),
                        watch.since().redisMicros(),
                        SharedPurges.CHANNEL,
                        sender)
                .onSuccess(reply -> {
                    redisMicrosByUpstream.merge(upstream, reply.get(0).toLong(), Math::max);
                    if (at == 0
                            && !purgeTags.isEmpty()
                            && (reply.get(2).toInteger() == 0 || !link.channelsReachAll())) {
                        link.publish(SharedPurges.CHANNEL, sender + " " + String.join(" ", purgeTags));
                    }
                });
    }

    /** Makes the upstream's tag as new, so that Redis holds no entry as current and can vouch for no copy. */
    Future<Response> forgetPurgeHistory(String upstream) {
        return link.send(Request.cmd(Command.HDEL)
                .arg(tagKeyPrefix(upstream) + PurgeTags.all(upstream))
                .arg("born"));
    }

    private Future<Response> run(
            LuaScript script, String upstream, List<String> ownKeys, Stream<String> purgeTags, Object... own) {
        Stream<String> tagKeys = Stream.concat(Stream.of(PurgeTags.all(upstream)), purgeTags)
                .distinct()
                .map(tagKeyPrefix(upstream)::concat);
        List<String> keys = Stream.concat(ownKeys.stream(), tagKeys).toList();
        List<Object> arguments =
                new ArrayList<>(List.of(tagKeyPrefix(upstream), PurgeTags.all(upstream), HORIZON_MILLIS));
        Collections.addAll(arguments, own);
        return link.eval(script, keys, arguments);
    }

    private static String tagKeyPrefix(String upstream) {
        return RedisKeys.of(upstream, "cache:mark:");
    }
}
