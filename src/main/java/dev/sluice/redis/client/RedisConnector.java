package dev.sluice.redis.client;

import dev.sluice.core.Loop;
import io.vertx.core.Vertx;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.RedisClientType;
import io.vertx.redis.client.RedisOptions;
import java.net.URI;
import java.util.List;

/** What every connection of one link is made with. */
public record RedisConnector(Vertx vertx, Loop loop, RedisOptions options, LinkSettings settings) {
    private static final int PIPELINE = 16_384;

    /** A client for one server. Vert.x's Sentinel and Cluster clients may silently send a command twice. */
    Redis client(URI server) {
        return Redis.createClient(
                vertx,
                new RedisOptions(options)
                        .setType(RedisClientType.STANDALONE)
                        .setEndpoints(List.of(withLiteralPlus(server)))
                        .setMaxWaitingHandlers(Math.max(PIPELINE, options.getMaxWaitingHandlers())));
    }

    public List<URI> seeds() {
        return options.getEndpoints().stream().map(URI::create).toList();
    }

    /** A server that was discovered, with the scheme, credentials and database of the configured ones. */
    public URI server(String host, int port) {
        URI seed = URI.create(options.getEndpoint());
        return URI.create(seed.getScheme() + "://"
                + (seed.getRawUserInfo() == null ? "" : seed.getRawUserInfo() + "@")
                + (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":" + port
                + seed.getRawPath()
                + (seed.getRawQuery() == null ? "" : "?" + seed.getRawQuery()));
    }

    // Vert.x decodes the user and password as a form, in which + is a space. In a URL it is a plus.
    private static String withLiteralPlus(URI server) {
        String credentials = server.getRawUserInfo();
        return credentials == null
                ? server.toString()
                : server.toString().replace("//" + credentials + "@", "//" + credentials.replace("+", "%2B") + "@");
    }

    /** A server's name without its credentials. */
    static String address(URI server) {
        if (server.getHost() == null) {
            return "unix".equals(server.getScheme()) ? server.getPath() : "an address that is no host name";
        }
        return server.getHost() + ":" + (server.getPort() < 0 ? 6379 : server.getPort());
    }
}
