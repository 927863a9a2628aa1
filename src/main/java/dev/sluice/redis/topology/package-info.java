/**
 * Finds the primaries of a standalone Redis, a Sentinel group or a Cluster, and sends each command to the right one.
 * Runs on the coordinator. Read {@link dev.sluice.redis.topology.RoutingRedisLink} first.
 */
package dev.sluice.redis.topology;
