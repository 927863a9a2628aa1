package dev.sluice.cluster.roster;

import org.jspecify.annotations.Nullable;

/**
 * What remains to be done after Redis has lost state. Times are Redis's.
 *
 * @param holdUntil Redis is closed before this, so that every replica can notice the loss
 * @param awaitRestoreUntil no claim runs before this while a seat is unrestored
 * @param unclaimed the shares that no restored replica has taken back as its own
 * @param gap the time between the newest snapshot written back so far and the loss
 */
public record RecoveryState(
        long holdUntil,
        long awaitRestoreUntil,
        ShareSet unclaimed,
        @Nullable OrphanedGrants gap) {
    static final RecoveryState NONE = new RecoveryState(0, 0, ShareSet.NONE, null);
}
