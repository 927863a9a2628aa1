/**
 * Connections to one Redis server: pipelining, deadlines, reconnection, a circuit breaker and subscriptions. Runs on
 * the coordinator. Read {@link dev.sluice.redis.client.RedisPrimary} first.
 */
package dev.sluice.redis.client;
