package dev.sluice.seat;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.seat.SeatStore.Beat;
import dev.sluice.testing.Await;
import dev.sluice.testing.ClockedLink;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What both stores of a roster do. */
abstract class SeatStoreContract {
    static final Identity A = new Identity("a", "a1", "127.0.0.1:1");
    static final Identity B = new Identity("b", "b1", "127.0.0.1:2");

    long now = ClockedLink.START;
    SeatStore store;
    Roster roster;

    abstract SeatStore emptyStore();

    @BeforeEach
    void seatTwo() {
        store = emptyStore();
        SeatStore.Reply empty = beat(A, null, null);
        assertThat(empty.roster()).isNull();
        Draft draft = new Draft(Draft.founded("e1", empty, false), now);
        draft.sit(A);
        draft.sit(B);
        roster = beat(A, null, draft.proposal()).roster();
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
        Draft draft = new Draft(roster, now);
        draft.callRoll(beat(A, roster, null), A);
        SeatStore.Reply marked = beat(A, roster, draft.proposal());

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

    SeatStore.Reply beat(Identity who, Roster known, Roster proposal) {
        return Await.result(store.beat(new Beat(who.incarnation(), known, now, proposal, now, 60_000)));
    }

    private Roster without(Identity who) {
        Draft draft = new Draft(roster, now);
        draft.leave(who);
        return draft.proposal();
    }
}
