package dev.sluice.cluster.roster;

import dev.sluice.core.Clock;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisLink;
import dev.sluice.transport.netty.RedisInternals;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.redis.client.Response;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Sends the heartbeats of one turn of the loop as one script, where the keys of several upstreams may share one. Most
 * of a lone heartbeat's cost is the script and its two {@code INFO}s. On the coordinator.
 */
public final class HeartbeatBatches {
    private static final LuaScript BEAT = LuaScript.load("seat-clock", "seat-beat");

    /** Keeps one script to about a millisecond. */
    private static final int MOST_BEATS = 64;

    private static final int FIRST_SEAT = 3;
    private static final long UNBATCHED_MILLIS = 60_000;

    /** The script's reply for one upstream, with Redis's time and identity. */
    record BeatResult(long now, RedisInstance server, Response seat) {
        /** Null if the roster is the one that the replica knows, and empty if there is none. */
        @Nullable
        String rosterJson() {
            return seat.size() > 3 ? seat.get(3).toString() : null;
        }
    }

    private record PendingBeat(String key, List<Object> arguments, Promise<BeatResult> result) {}

    private final RedisLink link;
    private final Executor later;
    private List<PendingBeat> pending = new ArrayList<>();
    private long rejectedAt = Long.MIN_VALUE;

    /** {@code later} runs a task at the end of the loop's turn. */
    public HeartbeatBatches(RedisLink link, Executor later) {
        this.link = link;
        this.later = later;
    }

    long generation() {
        return link.generation();
    }

    /** Only a {@code routine} heartbeat, which expects a roster and proposes none, may share a script. */
    Future<BeatResult> beat(String key, List<Object> arguments, boolean routine) {
        var beat = new PendingBeat(key, arguments, Promise.promise());
        if (!routine || (pending.isEmpty() && !mayBatch())) {
            send(List.of(beat));
        } else {
            pending.add(beat);
            if (pending.size() == 1) {
                later.execute(this::flush);
            }
        }
        return beat.result().future();
    }

    private boolean mayBatch() {
        return link.allowsMixedHashTags() && Clock.SYSTEM.millis() >= rejectedAt + UNBATCHED_MILLIS;
    }

    private void flush() {
        List<PendingBeat> all = pending;
        pending = new ArrayList<>();
        for (int from = 0; from < all.size(); from += MOST_BEATS) {
            send(all.subList(from, Math.min(all.size(), from + MOST_BEATS)));
        }
    }

    private void send(List<PendingBeat> batch) {
        List<Object> arguments = new ArrayList<>(List.of(Roster.LEASE));
        batch.forEach(beat -> arguments.addAll(beat.arguments()));
        link.eval(BEAT, batch.stream().map(PendingBeat::key).toList(), arguments)
                .map(reply -> {
                    var server = new RedisInstance(
                            reply.get(1).toString(), reply.get(2).toString());
                    for (int i = 0; i < batch.size(); i++) {
                        var result = new BeatResult(reply.get(0).toLong(), server, reply.get(FIRST_SEAT + i));
                        if (batch.size() > 1 && "".equals(result.rosterJson())) {
                            // A proxy may have sent the script to another key's shard, which is no loss of state.
                            repeatAlone(batch.get(i));
                        } else {
                            batch.get(i).result().complete(result);
                        }
                    }
                    return null;
                })
                .onFailure(failure -> {
                    if (batch.size() > 1 && RedisInternals.isErrorReply(failure)) {
                        // One upstream's key may be at fault, or the server may be sharded.
                        batch.forEach(this::repeatAlone);
                    } else {
                        batch.forEach(beat -> beat.result().tryFail(failure));
                    }
                });
    }

    /** A heartbeat can safely run twice. */
    private void repeatAlone(PendingBeat beat) {
        rejectedAt = Clock.SYSTEM.millis();
        send(List.of(beat));
    }
}
