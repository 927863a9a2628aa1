package dev.sluice.redis.topology;

import io.quarkus.proxy.ProxyConfigurationRegistry;
import io.quarkus.redis.client.RedisOptionsCustomizer;
import io.quarkus.redis.runtime.client.VertxRedisClientFactory;
import io.quarkus.redis.runtime.client.config.RedisClientConfig;
import io.quarkus.redis.runtime.client.config.RedisConfig;
import io.quarkus.tls.TlsConfigurationRegistry;
import io.vertx.core.Vertx;
import io.vertx.redis.client.RedisClientType;
import io.vertx.redis.client.RedisOptions;
import jakarta.inject.Singleton;
import java.net.URI;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Reads {@code quarkus.redis.*} exactly as Quarkus does, by having it make a client and keeping that client's options. */
@Singleton
final class QuarkusRedisOptions implements RedisOptionsCustomizer {
    private final Vertx vertx;
    private final RedisConfig config;
    private final TlsConfigurationRegistry tls;
    private final ProxyConfigurationRegistry proxies;
    private final Map<String, RedisOptions> made = new ConcurrentHashMap<>();

    QuarkusRedisOptions(
            Vertx vertx, RedisConfig config, TlsConfigurationRegistry tls, ProxyConfigurationRegistry proxies) {
        this.vertx = vertx;
        this.config = config;
        this.tls = tls;
        this.proxies = proxies;
    }

    /** Null if the client has no hosts. */
    @Nullable
    RedisOptions of(String name) {
        RedisClientConfig client = config.clients().get(name);
        if (client == null || client.hosts().isEmpty()) {
            return null;
        }
        if (client.clientType() == RedisClientType.REPLICATION) {
            throw new IllegalArgumentException("The Redis client type must be standalone, sentinel or cluster");
        }
        for (URI host : client.hosts().get()) {
            // The address is left out of the message, since it may hold a password.
            if (!"unix".equals(host.getScheme())
                    && (host.getHost() == null
                            || !Set.of("redis", "rediss").contains(String.valueOf(host.getScheme())))) {
                throw new IllegalArgumentException(
                        "A Redis host must look like redis://host:6379 or rediss://host:6379");
            }
        }
        VertxRedisClientFactory.create(name, vertx, client, tls, proxies).close();
        return made.get(name);
    }

    @Override
    public void customize(String name, RedisOptions options) {
        made.put(name, options);
    }
}
