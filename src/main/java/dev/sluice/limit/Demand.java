package dev.sluice.limit;

import java.util.List;

/**
 * What one call needs.
 *
 * @param pauseKeys the pauses that hold it back
 * @param enforced false if it only has to be counted
 */
record Demand(int cost, List<Account> accounts, List<String> pauseKeys, boolean enforced) {}
