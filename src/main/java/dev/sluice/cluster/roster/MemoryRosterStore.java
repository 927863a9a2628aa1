package dev.sluice.cluster.roster;

import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The roster of a single node. It does what {@code seat-beat.lua} does. */
public final class MemoryRosterStore implements RosterStore {
    private final LongSupplier clock;
    private final RedisInstance server;
    private final Map<String, Ack> acks = new HashMap<>();
    private @Nullable Roster roster;
    private long openUntil;

    public MemoryRosterStore(LongSupplier clock, RedisInstance server) {
        this.clock = clock;
        this.server = server;
    }

    @Override
    public Future<Reply> beat(Beat beat) {
        long now = clock.getAsLong();
        Roster proposal = beat.proposal();
        if (proposal != null && now <= beat.deadline() && isCurrent(beat.known())) {
            roster = proposal;
            Map<String, Ack> before = Map.copyOf(acks);
            acks.clear();
            for (RosterMember member : proposal.in(RosterMember.State.PRESENT)) {
                String seat = member.identity().incarnation();
                acks.put(seat, before.getOrDefault(seat, Ack.NEVER));
            }
        }
        if (roster != null) {
            acknowledge(beat, roster);
        }
        return Future.succeededFuture(new Reply(now, server, isOpen(), false, Map.copyOf(acks), roster));
    }

    @Override
    public long generation() {
        return 0;
    }

    /** See {@link Reply#open}. */
    public boolean isOpen() {
        long now = clock.getAsLong();
        return roster != null && now >= roster.recovery().holdUntil() && now < openUntil;
    }

    public @Nullable Roster roster() {
        return roster;
    }

    private void acknowledge(Beat beat, Roster current) {
        Roster known = beat.known();
        Ack last = acks.get(beat.incarnation());
        boolean sameEpoch = known != null && known.epoch().equals(current.epoch());
        if (known != null && sameEpoch && last != null && beat.heard() > 0 && beat.heard() >= last.at()) {
            acks.put(beat.incarnation(), new Ack(beat.heard(), known.version()));
        }
        openUntil = acks.isEmpty() || !current.server().equals(server) ? 0 : Long.MAX_VALUE;
        for (Ack ack : acks.values()) {
            openUntil = Math.min(openUntil, ack.version() >= current.barrier() ? ack.at() + Roster.LEASE : 0);
        }
    }

    private boolean isCurrent(@Nullable Roster known) {
        if (roster == null || known == null) {
            return roster == null && known == null;
        }
        return roster.epoch().equals(known.epoch()) && roster.version() == known.version();
    }
}
