package dev.sluice.ratelimit.unseen;

import dev.sluice.cluster.roster.OrphanedGrants;
import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.cluster.roster.RosterView;
import dev.sluice.ratelimit.rules.LimitWindow;
import org.jspecify.annotations.Nullable;

/**
 * How many slots of a window to count as spent although no log shows them. Only arithmetic; times are local.
 *
 * <p>The simulation overrides each public method in turn, to show that the rule in it is needed.
 */
public class UnseenUsage {
    /** How long a loss that no shorter limit bounds may close a window. The same as a dead replica's seat. */
    private static final long LONGEST_CLOSURE = ReplicaIdentity.DEFAULT_SEAT_TIMEOUT;

    private static final long SINCE_EVER = Long.MIN_VALUE / 4;

    /** The seats that are away may use all the shares that they last held, however many seats have joined since. */
    public long withheld(RosterView view, long count) {
        return view.withheld().of(count);
    }

    /** A replica that is cut off later must not take those shares for free: their holders did not see its snapshot. */
    public long withheldInSnapshot(RosterView view, long count) {
        return withheld(view, count);
    }

    /** A dead replica's grants are forgotten, so all that it could have taken counts. */
    public long orphaned(RosterView view, WindowState state) {
        long spent = 0;
        for (OrphanedGrants grants : view.orphanedGrants()) {
            if (grants.to() > state.grantedAfter()) {
                spent += grants.lost() ? lostInRedis(grants, state) : grantedAlone(grants, state);
            }
        }
        return spent;
    }

    /** Redis went on granting after this replica's snapshot, until its lease ended. */
    public long sinceSnapshot(long snapshotAt, long unseenUntil, WindowState state) {
        return state.mostInRedis(snapshotAt, unseenUntil);
    }

    /** What to take off a limit before Redis grants from it. */
    final long inRedis(RosterView view, WindowState state) {
        return withheld(view, state.window().count()) + forgotten(view, state);
    }

    /** What others have spent or may have, for a replica that knows nothing of Redis after {@code unseenUntil}. */
    final long onShare(RosterView view, @Nullable LogSnapshot snapshot, long unseenUntil, WindowState state) {
        // Once Redis's last grants have left the window, every replica spends only from its own shares.
        if (unseenUntil <= state.grantedAfter()) {
            return 0;
        }
        long away = away(view, state);
        if (snapshot == null) {
            return away + sinceSnapshot(SINCE_EVER, unseenUntil, state);
        }
        long bySnapshot = Math.max(away, away(snapshot.view(), state))
                + snapshot.countAfter(state.edge())
                + sinceSnapshot(snapshot.asOf(), unseenUntil, state);
        return Math.min(bySnapshot, away + state.highestLevel(unseenUntil));
    }

    private long away(RosterView view, WindowState state) {
        return withheldInSnapshot(view, state.window().count()) + forgotten(view, state);
    }

    private long forgotten(RosterView view, WindowState state) {
        OrphanedGrants gap = view.gap();
        return orphaned(view, state) + (gap == null ? 0 : mostLost(gap, state));
    }

    private static long lostInRedis(OrphanedGrants grants, WindowState state) {
        if (state.now() <= grants.to() + LONGEST_CLOSURE) {
            return mostLost(grants, state);
        }
        return state.hasShorterLimit()
                ? Math.min(mostLost(grants, state), state.mostByLimits(grants.shares(), grants.from(), grants.to()))
                : 0;
    }

    /**
     * Only the replicas that asked for a {@code per} value have a snapshot of it, so all of that value may be missing.
     * Ceilings bound only a gap: a dead replica may have raised them after the survivors lost Redis.
     */
    private static long mostLost(OrphanedGrants grants, WindowState state) {
        long from = state.log().scope().keyed() ? SINCE_EVER : grants.from();
        return grants.isGap()
                ? state.mostInRedis(from, grants.to())
                : state.mostByLimits(grants.shares(), from, grants.to());
    }

    private static long grantedAlone(OrphanedGrants grants, WindowState state) {
        long underCeiling = state.hasCeiling() ? state.mostByRate(grants.shares(), grants.from(), grants.to()) : 0;
        if (state.hasCeiling() && !state.ceilings().uncappedSince(grants.from())) {
            return underCeiling;
        }
        // With no ceiling and no shorter limit, the replica itself took a sliding window to be full for one length.
        LimitWindow window = state.window();
        long from = state.hasShorterLimit() || window.fixed() ? grants.from() : grants.from() + window.length();
        return Math.max(underCeiling, state.mostByLimits(grants.shares(), from, grants.to()));
    }
}
