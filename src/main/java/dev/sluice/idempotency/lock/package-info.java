/**
 * The {@code one-at-a-time} locks. Read {@link dev.sluice.idempotency.lock.LockStage} first; it runs on the call's event
 * loop, and the locks live on the coordinator.
 */
package dev.sluice.idempotency.lock;
