package dev.sluice.status;

import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * All that one replica reports. Programs read its JSON, so members may be added but never renamed or removed.
 *
 * @param redis null in single-node mode
 * @param findings what its features have diagnosed themselves; the overview shows those of all replicas
 */
public record ReplicaStatus(
        String replica,
        List<SeatStatus> seats,
        ConfigStatus config,
        @Nullable RedisLinksStatus redis,
        @Nullable RecordsStatus records,
        @Nullable LocalCacheStatus localCache,
        @Nullable ServerTlsStatus tls,
        @Nullable EncryptionStatus encryption,
        @Nullable PostgresStatus postgres,
        Map<String, UpstreamStatus> upstreams,
        List<Finding> findings)
        implements StatusPart {
    public static ReplicaStatus fromJson(LenientJson json) {
        return new ReplicaStatus(
                json.text("replica"),
                json.list("replicas", SeatStatus::fromJson),
                ConfigStatus.fromJson(json.object("config")),
                json.optional("redis", RedisLinksStatus::fromJson),
                json.optional("records", RecordsStatus::fromJson),
                json.optional("cache", LocalCacheStatus::fromJson),
                json.optional("tls", ServerTlsStatus::fromJson),
                json.optional("encryption", EncryptionStatus::fromJson),
                json.optional("postgres", PostgresStatus::fromJson),
                json.map("upstreams", (all, name) -> UpstreamStatus.fromJson(all.object(name))),
                json.list("findings", Finding::fromJson));
    }

    public String mode() {
        return redis == null ? "single-node" : "redis";
    }

    public boolean stateRedisAway() {
        return redis != null && redis.state().away();
    }

    /** Empty for an upstream that this replica's policy does not have. */
    public UpstreamStatus upstream(String name) {
        return Objects.requireNonNullElseGet(upstreams.get(name), () -> new UpstreamStatus.Builder().build());
    }

    @Override
    public JsonObject toJson() {
        JsonObject byName = new JsonObject();
        upstreams.forEach((name, upstream) -> byName.put(name, upstream.toJson()));
        JsonObject json = new JsonObject()
                .put("replica", replica)
                .put("mode", mode())
                .put("config", config.toJson())
                .put("replicas", StatusPart.array(seats))
                .put("upstreams", byName)
                .put("findings", StatusPart.array(findings));
        StatusPart.putIfPresent(json, "redis", redis);
        StatusPart.putIfPresent(json, "records", records);
        StatusPart.putIfPresent(json, "cache", localCache);
        StatusPart.putIfPresent(json, "tls", tls);
        StatusPart.putIfPresent(json, "postgres", postgres);
        StatusPart.putIfPresent(json, "encryption", encryption);
        return json;
    }

    /** Collects the parts from the features that own them. */
    public static final class Builder {
        private final Map<String, UpstreamStatus.Builder> upstreams = new LinkedHashMap<>();
        private final List<Finding> findings = new ArrayList<>();
        private String replica = "";
        private List<SeatStatus> seats = List.of();
        private ConfigStatus config = new ConfigStatus("", null, List.of());
        private @Nullable RedisLinksStatus redis;
        private @Nullable RecordsStatus records;
        private @Nullable LocalCacheStatus localCache;
        private @Nullable ServerTlsStatus tls;
        private @Nullable PostgresStatus postgres;
        private @Nullable EncryptionStatus encryption;

        public Builder replica(String replica) {
            this.replica = replica;
            return this;
        }

        public Builder seats(List<SeatStatus> seats) {
            this.seats = seats;
            return this;
        }

        public Builder config(ConfigStatus config) {
            this.config = config;
            return this;
        }

        public Builder redis(RedisLinksStatus redis) {
            this.redis = redis;
            return this;
        }

        public Builder records(RecordsStatus records) {
            this.records = records;
            return this;
        }

        public Builder localCache(LocalCacheStatus localCache) {
            this.localCache = localCache;
            return this;
        }

        public Builder tls(ServerTlsStatus tls) {
            this.tls = tls;
            return this;
        }

        public Builder encryption(EncryptionStatus encryption) {
            this.encryption = encryption;
            return this;
        }

        public Builder postgres(PostgresStatus postgres) {
            this.postgres = postgres;
            return this;
        }

        public Builder addFinding(Finding finding) {
            findings.add(finding);
            return this;
        }

        public UpstreamStatus.Builder upstream(String name) {
            return upstreams.computeIfAbsent(name, absent -> new UpstreamStatus.Builder());
        }

        public ReplicaStatus build() {
            Map<String, UpstreamStatus> built = new LinkedHashMap<>();
            upstreams.forEach((name, upstream) -> built.put(name, upstream.build()));
            return new ReplicaStatus(
                    replica,
                    seats,
                    config,
                    redis,
                    records,
                    localCache,
                    tls,
                    encryption,
                    postgres,
                    built,
                    List.copyOf(findings));
        }
    }
}
