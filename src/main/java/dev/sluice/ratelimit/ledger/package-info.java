/**
 * Counts spent slots, in Redis or in memory. It compares numbers and knows nothing of policies. Used on the
 * coordinator. Read {@link dev.sluice.ratelimit.ledger.SlotLedger} first.
 */
package dev.sluice.ratelimit.ledger;
