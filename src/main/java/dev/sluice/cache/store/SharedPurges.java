package dev.sluice.cache.store;

import dev.sluice.core.Loop;
import dev.sluice.redis.RedisKeys;
import dev.sluice.redis.RedisLink;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.redis.client.Response;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jboss.logging.Logger;

/**
 * Sends this replica's purges to Redis, retrying for as long as it takes, and applies the other replicas' purges to L1.
 * A purge is pending until Redis has confirmed it. On the coordinator only.
 */
public final class SharedPurges {
    public static final String CHANNEL = RedisKeys.global("cache:purges");
    /** Past this many pending tags, the whole upstream is purged instead. */
    static final int MAX_PENDING = 10_000;

    private static final Logger LOG = Logger.getLogger(SharedPurges.class);
    private static final int MAX_CONFIRMED = 2000;
    private static final int BATCH = 500;
    private static final long RETRY_MILLIS = 100;

    private record Confirmed(String upstream, List<String> purgeTags, long redisMicros) {}

    private final Loop loop;
    private final RedisLink link;
    private final CacheScripts scripts;
    private final MemoryCacheStore memory;
    private final String sender = Long.toHexString(ThreadLocalRandom.current().nextLong());
    /** By upstream, each pending tag with the number of the last purge that named it. */
    private final Map<String, Map<String, Long>> pending = new HashMap<>();

    private final Deque<Confirmed> confirmed = new ArrayDeque<>();
    private final Deque<Confirmed> toRepeat = new ArrayDeque<>();
    private final Map<String, Integer> tagsInTransit = new HashMap<>();
    private final Map<String, Promise<Boolean>> incomplete = new HashMap<>();
    private long lastPurgeNumber;
    private long generation;
    private boolean ticking;

    SharedPurges(Loop loop, RedisLink link, CacheScripts scripts, MemoryCacheStore memory) {
        this.loop = loop;
        this.link = link;
        this.scripts = scripts;
        this.memory = memory;
        link.subscribe(CHANNEL, this::onPublished);
    }

    /** L1 and the pending tags change in one step, so that no read can bring the old value from Redis in between. */
    Future<CacheStore.PurgeResult> purge(String upstream, List<String> purgeTags, CacheStore.PurgeWatch watch) {
        CacheStore.PurgeResult here = memory.purgeHere(purgeTags, watch, scripts.lastRedisMicros(upstream));
        Map<String, Long> waiting = pending.computeIfAbsent(upstream, name -> new LinkedHashMap<>());
        lastPurgeNumber++;
        purgeTags.forEach(purgeTag -> waiting.put(purgeTag, lastPurgeNumber));
        if (waiting.size() > MAX_PENDING) {
            waiting.clear();
            waiting.put(PurgeTags.all(upstream), lastPurgeNumber);
        }
        if (!ticking) {
            ticking = true;
            generation = link.generation();
            loop.schedule(RETRY_MILLIS, this::tick);
        }
        PurgeVersion version = here.version();
        return send(upstream, purgeTags, watch)
                .map(reply -> new CacheStore.PurgeResult(
                        true,
                        here.watchedTagPurged()
                                || CacheStore.PurgeState.parse(reply.get(1).toString())
                                        != CacheStore.PurgeState.CURRENT,
                        new PurgeVersion(version.purges(), reply.get(0).toLong(), version.millis())))
                .otherwise(new CacheStore.PurgeResult(false, here.watchedTagPurged(), version));
    }

    /**
     * Some of the upstream's purges may never reach Redis, so every entry must be loaded again. Retries until Redis has
     * heard, and completes with whether it had cached anything for the upstream.
     */
    Future<Boolean> markIncomplete(String upstream) {
        Promise<Boolean> done = Promise.promise();
        Promise<Boolean> underWay = incomplete.putIfAbsent(upstream, done);
        if (underWay != null) {
            return underWay.future();
        }
        sendIncomplete(upstream);
        return done.future();
    }

    /** Whether one of these tags has a purge that Redis does not know yet. */
    boolean isPending(String upstream, List<String> purgeTags) {
        Map<String, Long> waiting = pending.getOrDefault(upstream, Map.of());
        return purgeTags.stream().anyMatch(waiting::containsKey);
    }

    int pending(String upstream) {
        return pending.getOrDefault(upstream, Map.of()).size();
    }

    /**
     * Repeats the latest purges after a reconnection. A promoted replica, or a server restarted from a snapshot, may
     * have entries without the purges that removed them. A repeat keeps its first time, so it removes nothing newer.
     */
    void catchUp() {
        if (!link.available()) {
            return;
        }
        if (generation != link.generation()) {
            generation = link.generation();
            toRepeat.clear();
            toRepeat.addAll(confirmed);
        }
        for (int i = 0; i < BATCH && !toRepeat.isEmpty(); i++) {
            Confirmed purge = toRepeat.removeLast();
            scripts.purge(
                            purge.upstream(),
                            purge.purgeTags(),
                            purge.redisMicros(),
                            CacheStore.PurgeWatch.NOTHING,
                            sender)
                    .onFailure(failure -> loop.schedule(RETRY_MILLIS, () -> repeatLater(purge)));
        }
    }

    /**
     * Completes once Redis has every purge, which {@link #tick} goes on sending. If this replica exits before then,
     * another has to reload all of the upstream's entries, so the drain waits for this as long as it may.
     */
    Future<Void> flush() {
        Promise<Void> done = Promise.promise();
        if (anyPending() && !link.available()) {
            LOG.warn(
                    "Waiting, for at most SLUICE_DRAIN_TIMEOUT, for Redis, which lacks some of this replica's purges.");
        }
        completeWhenSent(done);
        return done.future();
    }

    private void sendIncomplete(String upstream) {
        scripts.forgetPurgeHistory(upstream)
                .onSuccess(removed ->
                        Objects.requireNonNull(incomplete.remove(upstream)).complete(removed.toInteger() > 0))
                .onFailure(failure -> loop.schedule(RETRY_MILLIS, () -> sendIncomplete(upstream)));
    }

    private void completeWhenSent(Promise<Void> done) {
        if (anyPending()) {
            loop.schedule(RETRY_MILLIS, () -> completeWhenSent(done));
        } else {
            done.complete();
        }
    }

    private boolean anyPending() {
        return pending.values().stream().anyMatch(tags -> !tags.isEmpty());
    }

    private void repeatLater(Confirmed purge) {
        if (toRepeat.size() < MAX_CONFIRMED) {
            toRepeat.add(purge);
        }
    }

    private void tick() {
        loop.schedule(RETRY_MILLIS, this::tick);
        catchUp();
        for (String upstream : pending.keySet()) {
            // A pending purge may already be in transit, and if it were sent twice it would remove newer entries.
            if (pending(upstream) > tagsInTransit.getOrDefault(upstream, 0)) {
                sendPending(upstream);
            }
        }
    }

    private Future<?> sendPending(String upstream) {
        List<String> purgeTags = pending.getOrDefault(upstream, Map.of()).keySet().stream()
                .limit(BATCH)
                .toList();
        if (purgeTags.isEmpty() || !link.available()) {
            return Future.succeededFuture();
        }
        return send(upstream, purgeTags, CacheStore.PurgeWatch.NOTHING);
    }

    private Future<Response> send(String upstream, List<String> purgeTags, CacheStore.PurgeWatch watch) {
        long upTo = lastPurgeNumber;
        tagsInTransit.merge(upstream, purgeTags.size(), Integer::sum);
        return scripts.purge(upstream, purgeTags, 0, watch, sender).andThen(reply -> {
            tagsInTransit.merge(upstream, -purgeTags.size(), Integer::sum);
            if (reply.succeeded() && !purgeTags.isEmpty()) {
                Map<String, Long> waiting = Objects.requireNonNull(pending.get(upstream));
                purgeTags.forEach(purgeTag ->
                        waiting.computeIfPresent(purgeTag, (name, number) -> number > upTo ? number : null));
                confirmed.add(
                        new Confirmed(upstream, purgeTags, reply.result().get(0).toLong()));
                if (confirmed.size() > MAX_CONFIRMED) {
                    confirmed.removeFirst();
                }
            }
        });
    }

    private void onPublished(String message) {
        List<String> words = List.of(message.split(" "));
        if (!words.isEmpty() && !words.get(0).equals(sender)) {
            memory.recordPurge(words.subList(1, words.size()));
        }
    }
}
