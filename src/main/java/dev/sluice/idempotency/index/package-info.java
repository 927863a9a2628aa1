/**
 * Makes a key outlive both Redis's data and the replica that used it: every replica keeps 20 bytes for every key of
 * the fleet. Read {@link dev.sluice.idempotency.index.KeyIndexFollower} first. On the coordinator.
 */
package dev.sluice.idempotency.index;
