/**
 * Payments under faults: the real classes and Lua scripts on one fake clock and one thread, with a seed that decides
 * everything. Read {@link dev.sluice.idempotency.simulation.PaymentStorm} first, then
 * {@link dev.sluice.idempotency.simulation.Order}, which holds the invariants. docs/simulation.md gives the method.
 */
package dev.sluice.idempotency.simulation;
