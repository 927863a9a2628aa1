package dev.sluice.seat;

import dev.sluice.call.Clock;
import dev.sluice.call.Events;
import dev.sluice.seat.Member.State;
import java.util.List;

/** What a seat tells the operator and the other features of its troubles. It decides nothing. */
final class Bulletin {
    private final String upstream;
    private final Identity me;
    private final Clock clock;
    private final Events events;
    private volatile boolean cutOff;
    private volatile long lastTrouble = Long.MIN_VALUE;
    private long losses;
    private boolean idTaken;

    Bulletin(String upstream, Identity me, Clock clock, Events events) {
        this.upstream = upstream;
        this.me = me;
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

    void standing(Seat.Mode mode, List<Member> members) {
        if (mode != Seat.Mode.SETTLING && cutOff == (mode == Seat.Mode.SHARED)) {
            cutOff = mode != Seat.Mode.SHARED;
            String fallback = mode == Seat.Mode.SHARE ? "falls back on its share." : "has no share to fall back on.";
            events.record(
                    "share",
                    upstream,
                    me.id() + (cutOff ? " has lost Redis, and " + fallback : " uses the shared limits again."));
        }
        if (cutOff || members.stream().anyMatch(member -> !member.is(State.PRESENT))) {
            lastTrouble = clock.millis();
        }
    }

    void rosterChanged(Roster before, Roster now) {
        if (!before.epoch().equals(now.epoch())) {
            losses++;
            events.record("state-restored", upstream, "Redis had lost state; " + me.id() + " wrote its own back.");
            return;
        }
        // Only the longest-seated replica speaks, so that the log has each absence once.
        List<Member> present = now.in(State.PRESENT);
        if (!present.isEmpty() && present.get(0).who().equals(me)) {
            now.in(State.ABSENT).stream()
                    .filter(member -> !before.members().contains(member))
                    .map(member -> member.who().id() + " has fallen silent, and its share is withheld.")
                    .forEach(news -> events.record("seat", upstream, news));
        }
    }

    /** A predecessor looks present for a lease after its death. One that is heard after {@code deadBy} is alive. */
    void seatTaken(Roster roster, SeatStore.Reply reply, long deadBy) {
        if (!idTaken
                && roster.in(State.PRESENT).stream()
                        .anyMatch(seat -> seat.who().id().equals(me.id())
                                && reply.ack(seat).at() > deadBy)) {
            idTaken = true;
            events.record(
                    "seat",
                    upstream,
                    "A running replica already has the id " + me.id() + "; give each its own SLUICE_REPLICA_ID.");
        }
    }
}
