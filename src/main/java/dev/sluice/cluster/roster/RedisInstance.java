package dev.sluice.cluster.roster;

/** Redis's run id and eviction count, both empty where INFO is denied. If either changes, state may be lost. */
public record RedisInstance(String runId, String evictions) {}
