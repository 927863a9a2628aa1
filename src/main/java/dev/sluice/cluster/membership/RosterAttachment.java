package dev.sluice.cluster.membership;

import dev.sluice.cluster.roster.Roster;
import dev.sluice.cluster.roster.RosterEditor;

/**
 * A feature's value that travels in the roster, which does not look into it. Each replica keeps its own copy and
 * merges the stored one into it, so the value survives a loss and a rewrite by a release that does not know it. Merging
 * must give the same result in any order. Called on the coordinator.
 */
public interface RosterAttachment {
    /** Merges in the value of a roster that was read at {@code now} in Redis's time. */
    void learn(Roster roster, long now);

    /** Attaches this replica's value, if the roster lacks it or it differs from the one last learned. */
    void attachTo(RosterEditor editor);

    /** This replica is present, and every present replica has learned this version of the roster or a later one. */
    default void learnedByAll(long version) {}
}
