/**
 * Keeps an upstream's calls within its limits. The guard runs on the call's context and all else on the coordinator.
 * Read {@link dev.sluice.ratelimit.UpstreamLimiter} first; docs/limiter-design.md explains the whole.
 */
package dev.sluice.ratelimit;
