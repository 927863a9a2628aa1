package dev.sluice.redis;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A server's {@code INFO}, read twice a second.
 *
 * @param maxMemory 0 for no bound
 * @param policy its {@code maxmemory-policy}
 * @param replicas how many Redis replicas are connected to it
 */
public record RedisServerInfo(
        String version, long usedMemory, long maxMemory, long evictedKeys, String policy, boolean aof, long replicas) {

    public static RedisServerInfo parse(String info) {
        Map<String, String> fields = new HashMap<>();
        info.lines().forEach(line -> {
            int colon = line.indexOf(':');
            if (colon > 0) {
                fields.put(line.substring(0, colon), line.substring(colon + 1));
            }
        });
        return new RedisServerInfo(
                fields.getOrDefault("valkey_version", fields.getOrDefault("redis_version", "unknown")),
                Long.parseLong(fields.getOrDefault("used_memory", "0")),
                Long.parseLong(fields.getOrDefault("maxmemory", "0")),
                Long.parseLong(fields.getOrDefault("evicted_keys", "0")),
                fields.getOrDefault("maxmemory_policy", "unknown"),
                "1".equals(fields.get("aof_enabled")),
                Long.parseLong(fields.getOrDefault("connected_slaves", "0")));
    }

    /** The part of {@code maxmemory} that is used; 0 without one. */
    public double fullness() {
        return maxMemory == 0 ? 0 : (double) usedMemory / maxMemory;
    }

    public boolean refusesWrites() {
        return policy.equals("noeviction") && fullness() >= 1;
    }

    /** Why payment records are not safe here. Every key expires, so the {@code volatile-} policies evict them too. */
    public List<String> risks() {
        List<String> risks = new ArrayList<>();
        if (!policy.equals("noeviction")) {
            risks.add("The state Redis may evict payment records and limits: its maxmemory-policy is " + policy
                    + ". Set it to noeviction, and give the cache its own Redis with QUARKUS_REDIS_CACHE_HOSTS.");
        }
        if (!aof && replicas == 0) {
            risks.add("The state Redis has neither an AOF nor a replica, so a restart loses the payment records that"
                    + " Sluice no longer has in memory. Set appendonly yes, add a replica, or set SLUICE_RECORDS_URL.");
        }
        return risks;
    }
}
