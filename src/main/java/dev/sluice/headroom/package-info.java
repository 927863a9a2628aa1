/**
 * Bounds cache misses to what the origin's database has room for, without Redis. The budget is kept on the coordinator,
 * and misses are admitted on their own event loops. Read {@link dev.sluice.headroom.HeadroomGuard} first.
 */
package dev.sluice.headroom;
