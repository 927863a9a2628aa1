package dev.sluice.cache;

import dev.sluice.call.Loop;
import dev.sluice.redis.Keys;
import dev.sluice.redis.Link;
import io.vertx.core.Future;
import io.vertx.redis.client.Response;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Takes this replica's purges to Redis, however long that takes, and brings the other replicas' to L1. A purge is
 * pending until Redis has confirmed it. On the coordinator only.
 */
final class SharedPurges {
    static final String CHANNEL = Keys.global("cache:purges");
    /** Past this many pending marks, the whole upstream is purged instead. */
    static final int MAX_PENDING = 10_000;

    private static final int REMEMBERED = 2000;
    private static final int BATCH = 500;
    private static final long RETRY_MILLIS = 100;

    private record Confirmed(String upstream, List<String> marks, long stamp) {}

    private final Loop loop;
    private final Link link;
    private final Scripts scripts;
    private final MemoryStore memory;
    private final String sender = Long.toHexString(ThreadLocalRandom.current().nextLong());
    /** By upstream, each mark with the number of the purge that last asked for it. */
    private final Map<String, Map<String, Long>> pending = new HashMap<>();

    private final Deque<Confirmed> confirmed = new ArrayDeque<>();
    private final Deque<Confirmed> toRepeat = new ArrayDeque<>();
    private final Map<String, Integer> underWay = new HashMap<>();
    private long asked;
    private long generation;
    private boolean ticking;

    SharedPurges(Loop loop, Link link, Scripts scripts, MemoryStore memory) {
        this.loop = loop;
        this.link = link;
        this.scripts = scripts;
        this.memory = memory;
        link.subscribe(CHANNEL, this::hear);
    }

    /** L1 and the pending marks change in one step, so that no read can bring the old value from Redis in between. */
    Future<Store.Purged> purge(String upstream, List<String> marks, Store.Watch watch) {
        Store.Purged here = memory.purgeHere(marks, watch, scripts.lastStamp(upstream));
        Map<String, Long> waiting = pending.computeIfAbsent(upstream, name -> new LinkedHashMap<>());
        asked++;
        marks.forEach(mark -> waiting.put(mark, asked));
        if (waiting.size() > MAX_PENDING) {
            waiting.clear();
            waiting.put(Marks.all(upstream), asked);
        }
        if (!ticking) {
            ticking = true;
            generation = link.generation();
            loop.schedule(RETRY_MILLIS, this::tick);
        }
        Ticket ticket = here.ticket();
        return send(upstream, marks, watch)
                .map(reply -> new Store.Purged(
                        true,
                        here.contested() || !reply.get(1).toString().equals(Store.Standing.SOUND.name()),
                        new Ticket(ticket.purges(), reply.get(0).toLong(), ticket.millis())))
                .otherwise(new Store.Purged(false, here.contested(), ticket));
    }

    /** Whether an entry that Redis holds is ended by a purge that Redis does not know yet. */
    boolean awaits(String upstream, List<String> marks) {
        Map<String, Long> waiting = pending.getOrDefault(upstream, Map.of());
        return marks.stream().anyMatch(waiting::containsKey);
    }

    int pending(String upstream) {
        return pending.getOrDefault(upstream, Map.of()).size();
    }

    /**
     * Sends what Redis may lack. Another server, or one restarted from a snapshot, may have entries and not the purges
     * that ended them, so the latest are repeated. They keep their first stamps, and so end nothing newer.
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
            scripts.purge(purge.upstream(), purge.marks(), purge.stamp(), Store.Watch.NOTHING, sender)
                    .onFailure(failure -> loop.schedule(RETRY_MILLIS, () -> repeatLater(purge)));
        }
    }

    /** Tries once more to hand over all that is pending. */
    Future<Void> flush() {
        return Future.join(pending.keySet().stream().map(this::sendPending).toList())
                .<Void>mapEmpty()
                .otherwiseEmpty();
    }

    private void repeatLater(Confirmed purge) {
        if (toRepeat.size() < REMEMBERED) {
            toRepeat.add(purge);
        }
    }

    private void tick() {
        loop.schedule(RETRY_MILLIS, this::tick);
        catchUp();
        for (String upstream : pending.keySet()) {
            // One that is under way may be the very purge that is pending, and sent twice it would end newer entries.
            if (pending(upstream) > underWay.getOrDefault(upstream, 0)) {
                sendPending(upstream);
            }
        }
    }

    private Future<?> sendPending(String upstream) {
        List<String> marks = pending.getOrDefault(upstream, Map.of()).keySet().stream()
                .limit(BATCH)
                .toList();
        if (marks.isEmpty() || !link.available()) {
            return Future.succeededFuture();
        }
        return send(upstream, marks, Store.Watch.NOTHING);
    }

    private Future<Response> send(String upstream, List<String> marks, Store.Watch watch) {
        long upTo = asked;
        underWay.merge(upstream, marks.size(), Integer::sum);
        return scripts.purge(upstream, marks, 0, watch, sender).andThen(reply -> {
            underWay.merge(upstream, -marks.size(), Integer::sum);
            if (reply.succeeded() && !marks.isEmpty()) {
                Map<String, Long> waiting = Objects.requireNonNull(pending.get(upstream));
                marks.forEach(mark -> waiting.computeIfPresent(mark, (name, number) -> number > upTo ? number : null));
                confirmed.add(
                        new Confirmed(upstream, marks, reply.result().get(0).toLong()));
                if (confirmed.size() > REMEMBERED) {
                    confirmed.removeFirst();
                }
            }
        });
    }

    private void hear(String message) {
        List<String> words = List.of(message.split(" "));
        if (!words.isEmpty() && !words.get(0).equals(sender)) {
            memory.note(words.subList(1, words.size()));
        }
    }
}
