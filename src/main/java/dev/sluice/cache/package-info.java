/**
 * The HTTP cache: L1 in each replica, in front of Redis, in front of the origin. This package connects it to a policy,
 * on the coordinator. Read {@link dev.sluice.cache.UpstreamCache} first.
 */
package dev.sluice.cache;
