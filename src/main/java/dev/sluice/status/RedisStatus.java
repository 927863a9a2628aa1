package dev.sluice.status;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One Redis, the state's or the cache's, as this replica sees it.
 *
 * @param breaker the worst state among the primaries' circuit breakers
 * @param full whether it refuses writes for lack of memory
 * @param warnings its settings that put payment records at risk
 * @param denied what the Redis user may not do, each with its consequence
 * @param server null until {@code INFO} has answered, which an ACL may never let it
 */
public record RedisStatus(
        String topology,
        boolean reachable,
        String breaker,
        @Nullable String error,
        double latencyMillis,
        boolean full,
        List<PrimaryStatus> primaries,
        List<String> warnings,
        List<String> denied,
        @Nullable ServerStatus server)
        implements StatusPart {
    public record PrimaryStatus(String address, boolean reachable, String breaker) implements StatusPart {
        static PrimaryStatus fromJson(LenientJson json) {
            return new PrimaryStatus(json.text("address"), json.flag("reachable"), json.text("breaker"));
        }

        @Override
        public JsonObject toJson() {
            return JsonObject.of("address", address, "reachable", reachable, "breaker", breaker);
        }
    }

    /** Memory is that of the fullest primary. {@code maxMemoryBytes} is 0 for no bound. */
    public record ServerStatus(
            String version, long memoryBytes, long maxMemoryBytes, long evictions, String policy, boolean aof)
            implements StatusPart {
        static ServerStatus fromJson(LenientJson json) {
            return new ServerStatus(
                    json.text("version"),
                    json.whole("memory-bytes"),
                    json.whole("maxmemory-bytes"),
                    json.whole("evictions"),
                    json.text("policy"),
                    json.flag("aof"));
        }

        public double fullness() {
            return maxMemoryBytes == 0 ? 0 : (double) memoryBytes / maxMemoryBytes;
        }

        @Override
        public JsonObject toJson() {
            return new JsonObject()
                    .put("version", version)
                    .put("memory-bytes", memoryBytes)
                    .put("maxmemory-bytes", maxMemoryBytes)
                    .put("evictions", evictions)
                    .put("policy", policy)
                    .put("aof", aof);
        }
    }

    static RedisStatus fromJson(LenientJson json) {
        return new RedisStatus(
                json.text("topology"),
                json.flag("reachable"),
                json.text("breaker"),
                json.optionalText("error"),
                json.number("latency-ms"),
                json.flag("full"),
                json.list("primaries", PrimaryStatus::fromJson),
                json.texts("warnings"),
                json.texts("denied"),
                json.has("version") ? ServerStatus.fromJson(json) : null);
    }

    /** Whether commands are not being sent to it, or to some of its primaries. */
    public boolean away() {
        return !reachable || !breaker.equals("closed");
    }

    @Override
    public JsonObject toJson() {
        JsonObject json = new JsonObject()
                .put("reachable", reachable)
                .put("breaker", breaker)
                .put("error", error)
                .put("latency-ms", latencyMillis)
                .put("full", full)
                .put("primaries", StatusPart.array(primaries))
                .put("warnings", new JsonArray(warnings))
                .put("denied", new JsonArray(denied))
                .put("topology", topology);
        return server == null ? json : json.mergeIn(server.toJson());
    }
}
