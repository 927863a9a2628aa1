/**
 * What is recorded under a key, and every way in which that may change. Read
 * {@link dev.sluice.idempotency.record.KeyPhase} first. The types are immutable and do no I/O, so any thread may use them.
 */
package dev.sluice.idempotency.record;
