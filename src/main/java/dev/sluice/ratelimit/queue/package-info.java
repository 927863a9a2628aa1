/**
 * The calls that wait for a slot: their fair order, within a replica and across replicas, and whether their turn will
 * come in time. Used on the coordinator. Read {@link dev.sluice.ratelimit.queue.CallQueue} first.
 */
package dev.sluice.ratelimit.queue;
