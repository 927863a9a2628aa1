/**
 * Stores calls that ask for it, sends them when the limits allow, and hands over their results. Read
 * {@link dev.sluice.idempotency.deferred.DeferredCalls} first. State is on the coordinator; the stage runs on the
 * caller's event loop, and stored calls and callbacks go out on an event loop of their own.
 */
package dev.sluice.idempotency.deferred;
