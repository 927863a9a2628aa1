package dev.sluice.seat;

import dev.sluice.redis.Keys;
import dev.sluice.redis.Link;
import dev.sluice.redis.Script;
import io.vertx.core.Future;
import io.vertx.redis.client.Response;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The roster as one hash in Redis, with the few fields that scripts need beside it. */
public final class RedisSeatStore implements SeatStore {
    private static final Script BEAT = Script.load("seat-clock", "seat-beat");

    private final Link link;
    private final List<String> keys;

    public RedisSeatStore(Link link, String upstream) {
        this.link = link;
        this.keys = List.of(key(upstream));
    }

    public static String key(String upstream) {
        return Keys.of(upstream, "seats");
    }

    @Override
    public Future<Reply> beat(Beat beat) {
        Roster known = beat.known();
        List<Object> arguments = new ArrayList<>(List.of(
                beat.incarnation(),
                known == null ? "" : known.epoch(),
                known == null ? 0L : known.version(),
                beat.heard(),
                Seat.LEASE,
                beat.keepMillis()));
        Roster proposal = beat.proposal();
        if (proposal != null) {
            arguments.add(beat.deadline());
            fields(proposal).forEach((name, value) -> arguments.addAll(List.of(name, value)));
        }
        return link.eval(BEAT, keys, arguments).map(response -> reply(response, known));
    }

    @Override
    public long generation() {
        return link.generation();
    }

    private static Map<String, Object> fields(Roster roster) {
        String present = roster.in(Member.State.PRESENT).stream()
                .map(member -> member.who().incarnation())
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

    private static Reply reply(Response response, @Nullable Roster known) {
        Map<String, Ack> acks = new HashMap<>();
        for (Response ack : response.get(4)) {
            acks.put(
                    ack.get(0).toString(),
                    new Ack(ack.get(1).toLong(), ack.get(2).toLong()));
        }
        Roster roster = known;
        if (response.size() > 5) {
            String json = response.get(5).toString();
            roster = json.isEmpty() ? null : RosterJson.read(json);
        }
        var server = new Server(response.get(1).toString(), response.get(2).toString());
        return new Reply(response.get(0).toLong(), server, response.get(3).toLong() == 1, acks, roster);
    }
}
