package dev.sluice.ratelimit.rules;

import java.util.List;

/**
 * What one call needs.
 *
 * @param pauseKeys the pauses that hold it back
 * @param enforced false if it only has to be counted
 */
public record SlotDemand(List<Cost> costs, List<String> pauseKeys, boolean enforced) {
    /** So many slots in one log. */
    public record Cost(LogRef log, long slots) {}
}
