package dev.sluice.seat;

/**
 * Slots that may have been granted, and that nobody will write back: at most those tickets' part, between two times.
 *
 * @param lost whether Redis may have granted them and forgotten; otherwise only a replica on its share did
 */
public record Estate(Tickets tickets, long from, long to, boolean lost) {
    /** Makes up for rounding each of two estates up to whole windows of a short limit. */
    private static final long ROUNDING = 60_000;

    /** One that counts no less than both. This one's time moves up to the later's, leaving out the time between. */
    Estate joinedTo(Estate later) {
        long start = Math.max(Math.min(from, later.from), later.from - (to - from) - ROUNDING);
        return new Estate(tickets.plus(later.tickets), start, later.to, lost || later.lost);
    }
}
