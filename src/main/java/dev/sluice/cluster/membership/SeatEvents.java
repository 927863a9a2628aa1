package dev.sluice.cluster.membership;

import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.cluster.roster.Roster;
import dev.sluice.cluster.roster.RosterMember;
import dev.sluice.cluster.roster.RosterMember.State;
import dev.sluice.cluster.roster.RosterStore;
import dev.sluice.core.Clock;
import dev.sluice.core.Events;
import java.util.List;

/** Records a seat's outages and losses for the operator, and for features that ask about them. It decides nothing. */
final class SeatEvents {
    private final String upstream;
    private final ReplicaIdentity self;
    private final Clock clock;
    private final Events events;
    private volatile boolean cutOff;
    private volatile long lastTrouble = Long.MIN_VALUE;
    private long losses;
    private boolean idTaken;

    SeatEvents(String upstream, ReplicaIdentity self, Clock clock, Events events) {
        this.upstream = upstream;
        this.self = self;
        this.clock = clock;
        this.events = events;
    }

    boolean cutOff() {
        return cutOff;
    }

    /** The last local time at which this seat or another was away. */
    long lastTrouble() {
        return lastTrouble;
    }

    long losses() {
        return losses;
    }

    void modeIs(Seat.Mode mode, List<RosterMember> members) {
        if (mode != Seat.Mode.SETTLING && cutOff == (mode == Seat.Mode.SHARED)) {
            cutOff = mode != Seat.Mode.SHARED;
            String fallback = mode == Seat.Mode.SHARE ? "falls back on its share." : "has no share to fall back on.";
            events.record(
                    "share",
                    upstream,
                    self.id() + (cutOff ? " has lost Redis, and " + fallback : " uses the shared limits again."));
        }
        if (cutOff || members.stream().anyMatch(member -> !member.is(State.PRESENT))) {
            lastTrouble = clock.millis();
        }
    }

    void rosterChanged(Roster before, Roster now) {
        if (!before.epoch().equals(now.epoch())) {
            losses++;
            events.record("state-restored", upstream, "Redis had lost state; " + self.id() + " wrote its own back.");
            return;
        }
        // Only the first present replica reports, so that the log has each absence once.
        List<RosterMember> present = now.in(State.PRESENT);
        if (!present.isEmpty() && present.get(0).identity().equals(self)) {
            now.in(State.ABSENT).stream()
                    .filter(member -> !before.members().contains(member))
                    .map(member -> member.identity().id() + " has fallen silent, and its share is withheld.")
                    .forEach(news -> events.record("seat", upstream, news));
        }
    }

    /** A predecessor looks present for a lease after its death. One that is heard after {@code deadBy} is alive. */
    void idInUse(Roster roster, RosterStore.Reply reply, long deadBy) {
        if (!idTaken
                && roster.in(State.PRESENT).stream()
                        .anyMatch(seat -> seat.identity().id().equals(self.id())
                                && reply.ack(seat).at() > deadBy)) {
            idTaken = true;
            events.record(
                    "seat",
                    upstream,
                    "A running replica already has the id " + self.id() + "; give each its own SLUICE_REPLICA_ID.");
        }
    }
}
