package dev.sluice.seat;

import org.jspecify.annotations.Nullable;

/**
 * What remains to be done after Redis has lost state. Times are Redis's.
 *
 * @param holdUntil nothing is granted or claimed before this
 * @param patientUntil nothing is claimed before this while a seat is unrestored
 * @param orphans the tickets that no replica has claimed first-hand
 * @param gap the grants that the best copy written back so far did not see
 */
public record Recovery(
        long holdUntil,
        long patientUntil,
        Tickets orphans,
        @Nullable Estate gap) {
    static final Recovery NONE = new Recovery(0, 0, Tickets.NONE, null);
}
