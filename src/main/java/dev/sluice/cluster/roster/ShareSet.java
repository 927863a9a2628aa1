package dev.sluice.cluster.roster;

/**
 * A subset of the 60 shares into which any amount is divided. Unit {@code k} of an amount belongs to share
 * {@code k mod 60}, and a share has one holder.
 *
 * <p>So the parts of all holders add up to the amount exactly, whatever the remainder, and a holder's part never
 * shrinks when the amount grows. Replicas that see different amounts therefore stay within the largest.
 */
public record ShareSet(long bits) {
    private static final int COUNT = 60;

    public static final ShareSet NONE = new ShareSet(0);
    public static final ShareSet ALL = new ShareSet((1L << COUNT) - 1);

    /** These shares' part of {@code amount}. */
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

    /** Part number {@code index} when these shares are divided round-robin into {@code parts}. */
    public ShareSet partition(int index, int parts) {
        long part = 0;
        int position = 0;
        for (long left = bits; left != 0; left &= left - 1) {
            if (position++ % parts == index) {
                part |= Long.lowestOneBit(left);
            }
        }
        return new ShareSet(part);
    }

    ShareSet plus(ShareSet other) {
        return new ShareSet(bits | other.bits);
    }

    public ShareSet without(ShareSet other) {
        return new ShareSet(bits & ~other.bits);
    }

    public ShareSet intersection(ShareSet other) {
        return new ShareSet(bits & other.bits);
    }
}
