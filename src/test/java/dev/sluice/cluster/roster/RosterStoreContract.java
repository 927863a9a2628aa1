package dev.sluice.cluster.roster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cluster.membership.Seat;
import dev.sluice.cluster.roster.RosterStore.Beat;
import dev.sluice.testing.Await;
import dev.sluice.testing.ClockedLink;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What both stores of a roster do. */
abstract class RosterStoreContract {
    static final ReplicaIdentity A = new ReplicaIdentity("a", "a1", "127.0.0.1:1");
    static final ReplicaIdentity B = new ReplicaIdentity("b", "b1", "127.0.0.1:2");

    long now = ClockedLink.START;
    RosterStore store;
    Roster roster;

    abstract RosterStore emptyStore();

    @BeforeEach
    void seatTwo() {
        store = emptyStore();
        RosterStore.Reply empty = beat(A, null, null);
        assertThat(empty.roster()).isNull();
        RosterEditor editor = RosterEditor.founding("e1", empty, false);
        editor.join(A, 0);
        editor.join(B, 0);
        roster = beat(A, null, editor.proposal()).roster();
    }

    @Test
    void opensOnlyWhileEveryPresentSeatHasAcknowledgedWithinALease() {
        assertThat(beat(A, roster, null).open()).isFalse();
        assertThat(beat(B, roster, null).open()).isTrue();
        now += Seat.LEASE - 1;
        assertThat(beat(A, roster, null).open()).isTrue();
        now++;

        assertThat(beat(A, roster, null).open()).isFalse();
    }

    @Test
    void aBeatThatAcknowledgesAnOldReplyKeepsNoSeat() {
        long heard = now;
        beat(B, roster, null);
        now += Seat.LEASE;
        Await.result(store.beat(new Beat(B.incarnation(), roster, heard, null, 0, 60_000)));

        assertThat(beat(A, roster, null).open()).isFalse();
    }

    @Test
    void reopensOnceTheOthersHaveAdoptedAnAbsence() {
        now += Seat.LEASE;
        RosterEditor editor = new RosterEditor(roster, now);
        editor.markAbsent(beat(A, roster, null), A);
        RosterStore.Reply marked = beat(A, roster, editor.proposal());

        assertThat(marked.open()).isFalse();
        assertThat(marked.acks()).containsOnlyKeys(A.incarnation());
        assertThat(beat(A, marked.roster(), null).open()).isTrue();
    }

    @Test
    void ofTwoProposalsOnOneVersionTheFirstWins() {
        Roster first = without(A);

        assertThat(beat(A, roster, first).roster()).isEqualTo(first);
        assertThat(beat(B, roster, without(B)).roster()).isEqualTo(first);
    }

    @Test
    void aProposalThatArrivesAfterItsDeadlineIsIgnored() {
        var late = new Beat(A.incarnation(), roster, now, without(A), now - 1, 60_000);

        assertThat(Await.result(store.beat(late)).roster()).isEqualTo(roster);
    }

    RosterStore.Reply beat(ReplicaIdentity who, Roster known, Roster proposal) {
        return Await.result(store.beat(new Beat(who.incarnation(), known, now, proposal, now, 60_000)));
    }

    private Roster without(ReplicaIdentity who) {
        RosterEditor editor = new RosterEditor(roster, now);
        editor.leave(who);
        return editor.proposal();
    }
}
