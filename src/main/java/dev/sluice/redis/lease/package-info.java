/**
 * Exclusive holds on a key that expire if their holder dies, in Redis or in memory. Runs on the coordinator. Read
 * {@link dev.sluice.redis.lease.Lease} first.
 */
package dev.sluice.redis.lease;
