package dev.sluice.seat;

import dev.sluice.seat.Member.State;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A roster being changed. Each method is one rule of the protocol; none does I/O. Times are Redis's. */
final class Draft {
    /** How long replicas may take to notice that Redis is back: its breaker's open time, and a lease. */
    private static final long RETURN = 3 * Seat.LEASE;

    /** How long claims wait for the records of a replica that does not answer its peers. */
    private static final long PATIENCE = 10_000;

    private static final int MAX_ESTATES = 32;

    /** Stands for whoever took the tickets that a replica last saw lying free, until it has had time to return. */
    private static final Identity STRANGER = new Identity("(unknown)", "(unknown)", "");

    private final Roster base;
    private final long now;
    private final List<Member> members;
    private final List<Estate> estates;
    private Tickets orphans;
    private @Nullable Estate gap;
    private long patientUntil;
    private PauseBook pauses;
    private boolean barrier;

    Draft(Roster base, long now) {
        this.base = base;
        this.now = now;
        members = new ArrayList<>(base.members());
        estates = new ArrayList<>(base.estates());
        orphans = base.recovery().orphans();
        gap = base.recovery().gap();
        patientUntil = base.recovery().patientUntil();
        pauses = base.pauses();
    }

    /** The first roster. After an outage an empty Redis may be a loss, so those who know get time to say so. */
    static Roster founded(String epoch, SeatStore.Reply reply, boolean afterOutage) {
        long hold = afterOutage ? reply.now() + RETURN : 0;
        return blank(epoch, reply.server(), false, new Recovery(hold, hold, Tickets.NONE, null));
    }

    /**
     * A new epoch, in which no seat is believed until its replica has written back.
     *
     * @param memory the last roster in which this replica sat
     * @param rememberedAt when its seats were last known to be as it says
     */
    static Roster recovered(String epoch, SeatStore.Reply reply, @Nullable Roster memory, long rememberedAt) {
        long now = reply.now();
        var recovery = new Recovery(now + Seat.LEASE, now + PATIENCE, Tickets.ALL, null);
        Draft draft = new Draft(blank(epoch, reply.server(), true, recovery), now);
        if (memory != null) {
            draft.recall(memory, member -> rememberedAt);
        }
        Roster found = reply.roster();
        if (found != null) {
            draft.recall(found, member -> Math.max(reply.ack(member).at(), member.since()));
            draft.pauses = found.pauses();
        }
        if (memory != null
                && found != null
                && !found.informed()
                && !found.epoch().equals(memory.epoch())) {
            // Newcomers dealt these tickets out without knowing that they had holders.
            draft.members.replaceAll(
                    member -> memory.find(member.who()) == null ? member.holding(Tickets.NONE) : member);
        }
        return draft.next();
    }

    private static Roster blank(String epoch, Server server, boolean informed, Recovery recovery) {
        return new Roster(epoch, 1, 0, server, informed, recovery, List.of(), List.of(), PauseBook.EMPTY);
    }

    /** Seats a replica that has written back after a loss, with what it still believes and what it did not see. */
    void restore(Identity me, Tickets believed, Roster memory, long rememberedAt, Estate unseen) {
        boolean awaited = members.stream().anyMatch(member -> member.who().equals(me) && member.is(State.UNRESTORED));
        if (awaited || now < base.recovery().holdUntil()) {
            recall(memory, member -> rememberedAt);
            if (gap == null || unseen.to() > gap.to()) {
                gap = unseen;
            }
        }
        leave(me);
        Tickets claimed = believed.within(orphans);
        for (Member other : members) {
            claimed = claimed.less(other.tickets());
        }
        orphans = orphans.less(claimed);
        members.add(new Member(me, State.PRESENT, claimed, now));
        barrier = true;
    }

    private void recall(Roster earlier, ToLongFunction<Member> lastHeard) {
        Tickets free = Tickets.ALL.less(earlier.recovery().orphans());
        for (Member member : earlier.members()) {
            free = free.less(member.tickets());
            hearOf(member.away(State.UNRESTORED, lastHeard.applyAsLong(member)));
        }
        // No ticket is dealt during a hold.
        if (!free.isEmpty()
                && !earlier.members().isEmpty()
                && now >= earlier.recovery().holdUntil()) {
            long since = lastHeard.applyAsLong(earlier.members().get(0));
            hearOf(new Member(STRANGER, State.UNRESTORED, Tickets.NONE, since));
        }
        Stream.concat(
                        earlier.estates().stream(),
                        Stream.ofNullable(earlier.recovery().gap()))
                .forEach(this::inherit);
    }

    private void hearOf(Member member) {
        if (indexOf(member.who()) < 0) {
            members.add(member);
        }
    }

    /** Marks the seats whose acknowledgement is a lease old. They keep every ticket that they may believe in. */
    void callRoll(SeatStore.Reply reply, Identity me) {
        if (indexOf(STRANGER) >= 0 && !othersDue()) {
            bury(members.get(indexOf(STRANGER)));
        }
        for (int i = 0; i < members.size(); i++) {
            Member member = members.get(i);
            long heard = reply.ack(member).at();
            if (member.is(State.PRESENT)
                    && !member.who().equals(me)
                    && Math.max(heard, member.since()) + Seat.LEASE <= now) {
                members.set(i, member.away(State.ABSENT, heard > 0 ? heard + Seat.LEASE : member.since()));
                barrier = true;
            }
        }
    }

    /**
     * Seats a replica that has written back, in place of its earlier incarnations.
     *
     * @return false while a present seat has the same id
     */
    boolean sit(Identity me) {
        List<Member> namesakes = members.stream()
                .filter(member ->
                        member.who().id().equals(me.id()) && !member.who().equals(me))
                .toList();
        int index = indexOf(me);
        if (index < 0 && namesakes.stream().anyMatch(member -> member.is(State.PRESENT))) {
            return false;
        }
        // An unrestored seat leaves all orphans as its estate, so let the others claim theirs first.
        boolean othersDue = othersDue() && count(State.UNRESTORED) > 1;
        namesakes.stream()
                .filter(member -> !(member.is(State.UNRESTORED) && othersDue))
                .forEach(this::bury);
        if (index < 0) {
            members.add(new Member(me, State.PRESENT, Tickets.NONE, now));
        } else {
            members.replaceAll(member -> member.who().equals(me) && !member.is(State.PRESENT)
                    ? new Member(me, State.PRESENT, member.is(State.ABSENT) ? member.tickets() : Tickets.NONE, now)
                    : member);
        }
        return true;
    }

    /** Frees the seat of a dead replica. What it may have granted itself goes on counting as spent. */
    void bury(Member dead) {
        int index = indexOf(dead.who());
        if (index < 0 || members.get(index).is(State.PRESENT)) {
            return;
        }
        members.remove(index);
        boolean lost = dead.is(State.UNRESTORED);
        inherit(new Estate(lost ? orphans : dead.tickets(), dead.since(), now, lost));
        if (lost && gap != null) {
            inherit(gap);
        }
    }

    void leave(Identity me) {
        members.removeIf(member -> member.who().equals(me));
    }

    /** Gives up the tickets that are due to others, and takes those due to this seat that nobody holds. */
    void deal(Identity me) {
        int index = indexOf(me);
        if (index < 0
                || !members.get(index).is(State.PRESENT)
                || now < base.recovery().holdUntil()) {
            return;
        }
        Tickets hand = due(me);
        for (Member other : members) {
            if (other.is(State.PRESENT) && !other.who().equals(me)) {
                hand = hand.less(other.tickets());
            }
        }
        members.set(index, members.get(index).holding(hand));
    }

    /** The tickets that a present seat holds once all have dealt. */
    Tickets due(Identity me) {
        int place = 0;
        for (Member member : members) {
            if (member.is(State.PRESENT) && member.who().id().compareTo(me.id()) < 0) {
                place++;
            }
        }
        Tickets inPlay = Tickets.ALL.less(Roster.held(members, State.ABSENT)).less(orphans());
        return inPlay.deal(place, Math.max(1, count(State.PRESENT)));
    }

    /** An unrestored replica is alive, so claims go on waiting for its records. */
    void stayPatient() {
        if (patientUntil - now < PATIENCE / 2) {
            patientUntil = now + PATIENCE;
        }
    }

    void forgetEstatesBefore(long time) {
        estates.removeIf(estate -> estate.to() < time);
    }

    void pauses(PauseBook known) {
        pauses = pauses.merge(known, now);
    }

    /** The changed roster, or null if nothing has changed. */
    @Nullable
    Roster proposal() {
        boolean same = members.equals(base.members())
                && estates.equals(base.estates())
                && pauses.equals(base.pauses())
                && recovery().equals(base.recovery());
        return same ? null : next();
    }

    private Roster next() {
        long version = base.version() + 1;
        return new Roster(
                base.epoch(),
                version,
                barrier ? version : base.barrier(),
                base.server(),
                base.informed(),
                recovery(),
                List.copyOf(members),
                List.copyOf(estates),
                pauses);
    }

    private Recovery recovery() {
        return new Recovery(base.recovery().holdUntil(), patientUntil, orphans(), recovering() ? gap : null);
    }

    private Tickets orphans() {
        return recovering() ? orphans : Tickets.NONE;
    }

    private boolean othersDue() {
        return now < base.recovery().holdUntil() + RETURN;
    }

    private boolean recovering() {
        return now < base.recovery().holdUntil() || count(State.UNRESTORED) > 0;
    }

    private void inherit(Estate estate) {
        if (estate.tickets().isEmpty() || estate.to() <= estate.from() || estates.contains(estate)) {
            return;
        }
        estates.add(estate);
        if (estates.size() > MAX_ESTATES) {
            estates.sort(Comparator.comparingLong(Estate::to));
            int nearest = IntStream.range(0, MAX_ESTATES)
                    .boxed()
                    .min(Comparator.comparingLong(
                            i -> estates.get(i + 1).to() - estates.get(i).from()))
                    .orElseThrow();
            Estate earlier = estates.remove(nearest);
            estates.set(nearest, earlier.joinedTo(estates.get(nearest)));
        }
    }

    private int count(State state) {
        int count = 0;
        for (Member member : members) {
            count += member.is(state) ? 1 : 0;
        }
        return count;
    }

    private int indexOf(Identity who) {
        for (int i = 0; i < members.size(); i++) {
            if (members.get(i).who().equals(who)) {
                return i;
            }
        }
        return -1;
    }
}
