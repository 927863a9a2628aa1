package dev.sluice.cluster.roster;

import dev.sluice.redis.RedisKeys;
import dev.sluice.redis.RedisLink;
import io.vertx.core.Future;
import io.vertx.redis.client.Response;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The roster as one hash in Redis, with the few fields that scripts need beside it. */
public final class RedisRosterStore implements RosterStore {
    private final HeartbeatBatches batches;
    private final String key;

    /** For an upstream whose heartbeats share a script with no other's. */
    public RedisRosterStore(RedisLink link, String upstream) {
        this(new HeartbeatBatches(link, Runnable::run), upstream);
    }

    public RedisRosterStore(HeartbeatBatches batches, String upstream) {
        this.batches = batches;
        this.key = key(upstream);
    }

    public static String key(String upstream) {
        return RedisKeys.of(upstream, "seats");
    }

    @Override
    public Future<Reply> beat(Beat beat) {
        Roster known = beat.known();
        List<Object> arguments = new ArrayList<>(List.of(
                beat.incarnation(),
                known == null ? "" : known.epoch(),
                known == null ? 0L : known.version(),
                beat.heard(),
                beat.keepMillis()));
        List<Object> proposed = new ArrayList<>();
        Roster proposal = beat.proposal();
        if (proposal != null) {
            proposed.add(beat.deadline());
            fields(proposal).forEach((name, value) -> proposed.addAll(List.of(name, value)));
        }
        arguments.add(proposed.size());
        arguments.addAll(proposed);
        return batches.beat(key, arguments, known != null && proposal == null).map(result -> reply(result, known));
    }

    @Override
    public long generation() {
        return batches.generation();
    }

    private static Map<String, Object> fields(Roster roster) {
        String present = roster.in(RosterMember.State.PRESENT).stream()
                .map(member -> member.identity().incarnation())
                .collect(Collectors.joining(" "));
        return Map.of(
                "epoch", roster.epoch(),
                "version", roster.version(),
                "barrier", roster.barrier(),
                "run", roster.server().runId(),
                "evictions", roster.server().evictions(),
                "present", present,
                "open-from", roster.recovery().holdUntil(),
                "claims-from", roster.claimsFrom(),
                "roster", RosterJson.write(roster));
    }

    private static Reply reply(HeartbeatBatches.BeatResult result, @Nullable Roster known) {
        Response response = result.seat();
        Map<String, Ack> acks = new HashMap<>();
        for (Response ack : response.get(2)) {
            acks.put(
                    ack.get(0).toString(),
                    new Ack(ack.get(1).toLong(), ack.get(2).toLong()));
        }
        String json = result.rosterJson();
        Roster roster = json == null ? known : json.isEmpty() ? null : RosterJson.read(json);
        boolean open = response.get(0).toLong() == 1;
        boolean damaged = response.get(1).toLong() == 1;
        return new Reply(result.now(), result.server(), open, damaged, acks, roster);
    }
}
