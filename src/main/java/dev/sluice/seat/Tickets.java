package dev.sluice.seat;

/**
 * A part of every limit. Slot {@code k} of any amount belongs to ticket {@code k mod 60}, and a ticket has one holder.
 *
 * <p>So the parts of all holders add up to the amount exactly, whatever the remainder, and a holder's part never
 * shrinks when the amount grows. Replicas that see different amounts therefore stay within the largest.
 */
public record Tickets(long bits) {
    private static final int COUNT = 60;

    public static final Tickets NONE = new Tickets(0);
    public static final Tickets ALL = new Tickets((1L << COUNT) - 1);

    /** These tickets' part of {@code amount}. */
    public long of(long amount) {
        if (amount <= 0) {
            return 0;
        }
        return amount / COUNT * Long.bitCount(bits) + Long.bitCount(bits & ((1L << (amount % COUNT)) - 1));
    }

    public double fraction() {
        return (double) Long.bitCount(bits) / COUNT;
    }

    public boolean isEmpty() {
        return bits == 0;
    }

    /** The hand that player number {@code place} gets when these tickets are dealt round. */
    public Tickets deal(int place, int players) {
        long hand = 0;
        int turn = 0;
        for (long left = bits; left != 0; left &= left - 1) {
            if (turn++ % players == place) {
                hand |= Long.lowestOneBit(left);
            }
        }
        return new Tickets(hand);
    }

    Tickets plus(Tickets other) {
        return new Tickets(bits | other.bits);
    }

    Tickets less(Tickets other) {
        return new Tickets(bits & ~other.bits);
    }

    Tickets within(Tickets other) {
        return new Tickets(bits & other.bits);
    }
}
