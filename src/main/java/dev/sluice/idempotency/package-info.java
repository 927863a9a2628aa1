/**
 * Sends each idempotency key to the partner once, and runs {@code one-at-a-time} locks. Read
 * {@link dev.sluice.idempotency.record.KeyPhase} first, then {@link dev.sluice.idempotency.UpstreamKeys}, which puts the
 * parts together. All state is on the coordinator; the stages run on the call's event loop.
 */
package dev.sluice.idempotency;
