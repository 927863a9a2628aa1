/**
 * Turns waiting calls into a request to a ledger, and its reply into grants and reasons to wait: with Redis, or on this
 * replica's share. Used on the coordinator. Read {@link dev.sluice.ratelimit.source.SlotSource} first.
 */
package dev.sluice.ratelimit.source;
