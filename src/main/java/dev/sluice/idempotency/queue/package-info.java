/**
 * How calls wait for a key or a lock. Read {@link dev.sluice.idempotency.queue.WaitQueues} first. On the coordinator.
 */
package dev.sluice.idempotency.queue;
