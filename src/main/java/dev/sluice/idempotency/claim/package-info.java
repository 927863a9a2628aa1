/**
 * A keyed call from its claim to its recorded end. Read {@link dev.sluice.idempotency.claim.IdempotencyStage} first. The
 * stage and its guard run on the call's event loop; claims live on the coordinator.
 */
package dev.sluice.idempotency.claim;
