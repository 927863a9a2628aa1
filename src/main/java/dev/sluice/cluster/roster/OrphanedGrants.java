package dev.sluice.cluster.roster;

/**
 * A time in which some shares may have been used, by a replica that will never report how much.
 *
 * @param lost whether the use may have gone through a Redis that then lost it; otherwise the replica was cut off
 */
public record OrphanedGrants(ShareSet shares, long from, long to, boolean lost) {
    /** Readers round each period up, so a merged one is made longer by this much to count no less than both. */
    private static final long ROUNDING = 60_000;

    /** Whether this is a recovery's gap, which a replica that had Redis until just before the loss has reported. */
    public boolean isGap() {
        return lost && shares.equals(ShareSet.ALL);
    }

    /** One period that counts no less than both. This one moves up to the later, leaving out the time between. */
    OrphanedGrants mergedInto(OrphanedGrants later) {
        long start = Math.max(Math.min(from, later.from), later.from - (to - from) - ROUNDING);
        return new OrphanedGrants(shares.plus(later.shares), start, later.to, lost || later.lost);
    }
}
