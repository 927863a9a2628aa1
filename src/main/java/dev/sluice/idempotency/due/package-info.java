/**
 * Works off the records that are due, on whichever replica takes each first. Read
 * {@link dev.sluice.idempotency.due.DueWorker} first. On the coordinator.
 */
package dev.sluice.idempotency.due;
