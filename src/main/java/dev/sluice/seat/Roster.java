package dev.sluice.seat;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that the replicas of one upstream agree on. A replica changes it by compare-and-set on epoch and version.
 *
 * @param epoch new after every loss of state
 * @param barrier Redis grants nothing until every present seat has adopted this version
 * @param informed whether it descends from an earlier roster, and did not begin on an empty Redis
 */
public record Roster(
        String epoch,
        long version,
        long barrier,
        Server server,
        boolean informed,
        Recovery recovery,
        List<Member> members,
        List<Estate> estates,
        PauseBook pauses) {

    @Nullable
    Member find(Identity who) {
        for (Member member : members) {
            if (member.who().equals(who)) {
                return member;
            }
        }
        return null;
    }

    /** The tickets whose part Redis must not grant. */
    Tickets withheld() {
        return held(members, Member.State.ABSENT).plus(recovery.orphans());
    }

    List<Member> in(Member.State state) {
        return members.stream().filter(member -> member.is(state)).toList();
    }

    long claimsFrom() {
        return in(Member.State.UNRESTORED).isEmpty() ? recovery.holdUntil() : recovery.patientUntil();
    }

    static Tickets held(List<Member> members, Member.State state) {
        Tickets held = Tickets.NONE;
        for (Member member : members) {
            if (member.is(state)) {
                held = held.plus(member.tickets());
            }
        }
        return held;
    }
}
