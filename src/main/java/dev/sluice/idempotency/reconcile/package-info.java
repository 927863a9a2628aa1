/**
 * Settles unknown outcomes: with the partner, or by an operator's word. Read
 * {@link dev.sluice.idempotency.reconcile.Reconciler} first. On the coordinator.
 */
package dev.sluice.idempotency.reconcile;
