package dev.sluice.cluster.roster;

import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a roster that say which shares are not free, with times on this replica's clock.
 *
 * @param withheld the shares of the seats that are away
 * @param recovering whether a seat has yet to write back after a loss
 * @param gap use that an unrestored seat may yet write back
 */
public record RosterView(
        String epoch,
        long version,
        ShareSet withheld,
        List<OrphanedGrants> orphanedGrants,
        boolean recovering,
        @Nullable OrphanedGrants gap) {
    public static final RosterView NONE = new RosterView("", 0, ShareSet.NONE, List.of(), false, null);

    public static RosterView of(Roster roster, RedisClockOffset time) {
        UnaryOperator<OrphanedGrants> local = grants -> new OrphanedGrants(
                grants.shares(), time.earliestLocal(grants.from()), time.latestLocal(grants.to()), grants.lost());
        OrphanedGrants gap = roster.recovery().gap();
        return new RosterView(
                roster.epoch(),
                roster.version(),
                roster.withheld(),
                roster.orphanedGrants().stream().map(local).toList(),
                !roster.in(RosterMember.State.UNRESTORED).isEmpty(),
                gap == null ? null : local.apply(gap));
    }

    /** Whether no share is withheld and no use is unaccounted for. */
    public boolean isClear() {
        return withheld.isEmpty() && orphanedGrants.isEmpty() && gap == null;
    }

    /** The view for a feature that never uses a share without Redis: only what Redis may have lost still counts. */
    public RosterView withoutShares() {
        List<OrphanedGrants> lost =
                orphanedGrants.stream().filter(OrphanedGrants::lost).toList();
        return new RosterView(epoch, version, recovering ? withheld : ShareSet.NONE, lost, recovering, gap);
    }
}
