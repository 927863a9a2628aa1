package dev.sluice.redis.topology;

import dev.sluice.redis.RedisKeys;
import dev.sluice.testing.Await;
import dev.sluice.testing.CertificateAuthority;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Ports;
import dev.sluice.testing.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Redis servers that fail over, with a password and TLS. The tests themselves use each one's plain port. */
final class RedisDeployment implements AutoCloseable {
    private static final String PASSWORD = "practice-password";

    private final Path folder;
    private final Map<RedisServer, Integer> tlsPorts = new LinkedHashMap<>();
    private final List<RedisServer> nodes = new ArrayList<>();
    private final List<RedisServer> seeds = new ArrayList<>();
    private final String type;

    private RedisDeployment(Path folder, String type) throws IOException {
        this.folder = folder;
        this.type = type;
        var identity = new CertificateAuthority(folder).issue("redis", "IP:127.0.0.1");
        Files.writeString(folder.resolve("server.crt"), identity.cert());
        Files.writeString(folder.resolve("server.key"), identity.key());
    }

    /** A primary, its replica and three Sentinels. */
    static RedisDeployment sentinel(Path folder) throws IOException {
        RedisDeployment made = new RedisDeployment(folder, "sentinel");
        int primary = made.tlsPorts.get(made.node());
        RedisServer replica = made.node("--replicaof", "127.0.0.1", "" + primary);
        Await.until(
                "the replica follows", () -> cli(replica, "info", "replication").contains("master_link_status:up"));
        for (int i = 0; i < 3; i++) {
            Path config = Files.writeString(folder.resolve(i + ".conf"), """
                    sentinel monitor mymaster 127.0.0.1 %d 2
                    sentinel auth-pass mymaster %s
                    sentinel down-after-milliseconds mymaster 1500
                    sentinel failover-timeout mymaster 3000
                    """.formatted(primary, PASSWORD));
            made.seeds.add(made.start(config.toString(), "--sentinel"));
        }
        Await.until(
                "the Sentinels know each other",
                () -> made.seeds.stream()
                        .allMatch(sentinel -> cli(sentinel, "info", "sentinel").contains("slaves=1,sentinels=3")));
        return made;
    }

    /** Three primaries, each with a replica. */
    static RedisDeployment cluster(Path folder) throws IOException {
        RedisDeployment made = new RedisDeployment(folder, "cluster");
        for (int i = 0; i < 6; i++) {
            made.seeds.add(
                    made.node("--cluster-enabled", "yes", "--tls-cluster", "yes", "--cluster-node-timeout", "2000"));
            if (i < 3) {
                Stream<String> slots = IntStream.range(i * SlotLayout.SLOTS / 3, (i + 1) * SlotLayout.SLOTS / 3)
                        .mapToObj(Integer::toString);
                cli(
                        made.nodes.get(i),
                        Stream.concat(Stream.of("cluster", "addslots"), slots).toArray(String[]::new));
                cli(made.nodes.get(i), "cluster", "set-config-epoch", "" + (i + 1));
            }
            for (RedisServer earlier : made.nodes.subList(0, i)) {
                cli(made.nodes.get(i), "cluster", "meet", "127.0.0.1", "" + made.tlsPorts.get(earlier));
            }
        }
        // Pairing nodes that are still strangers is answered with an error, which errors() would lay on Sluice.
        List<String> ids =
                made.nodes.stream().map(node -> cli(node, "cluster", "myid")).toList();
        Await.until(
                "the nodes know each other",
                () -> made.nodes.stream()
                        .map(node -> cli(node, "cluster", "nodes"))
                        .allMatch(known -> ids.stream().allMatch(known::contains)));
        for (int i = 3; i < 6; i++) {
            cli(made.nodes.get(i), "cluster", "replicate", ids.get(i - 3));
        }
        Await.until(
                "the Cluster is whole",
                () -> made.nodes.stream()
                        .allMatch(node -> cli(node, "cluster", "info").contains("cluster_state:ok")
                                && cli(node, "cluster", "nodes").split("slave", -1).length == 4
                                && !cli(node, "info", "replication").contains("master_link_status:down")));
        return made;
    }

    /** Sets what an operator would. */
    Gateway connect(Gateway gateway) {
        return gateway.redis(seeds.stream()
                        .map(seed -> "rediss://127.0.0.1:" + tlsPorts.get(seed))
                        .collect(Collectors.joining(",")))
                .env("QUARKUS_REDIS_CLIENT_TYPE", type)
                .env("QUARKUS_REDIS_PASSWORD", PASSWORD)
                .env("QUARKUS_REDIS_TLS_ENABLED", "true")
                .env("QUARKUS_REDIS_TLS_HOSTNAME_VERIFICATION_ALGORITHM", "HTTPS")
                .env(
                        "QUARKUS_REDIS_TLS_TRUST_CERTIFICATE_PEM_CERTS",
                        folder.resolve("ca.crt").toString());
    }

    /** Kills the primary that holds an upstream's keys. */
    void killPrimaryOf(String upstream) {
        RedisServer primary = nodes.stream()
                .filter(node -> cli(node, "role").startsWith("master")
                        && cli(node, "keys", RedisKeys.of(upstream, "*")).contains(upstream))
                .findAny()
                .orElseThrow();
        nodes.remove(primary);
        primary.kill();
    }

    /** Does nothing in a Cluster, which has none. */
    void killASentinel() {
        if (type.equals("sentinel")) {
            seeds.get(0).kill();
        }
    }

    /** The kinds of error that the living nodes have answered with. */
    String errors() {
        return nodes.stream().map(node -> cli(node, "info", "errorstats")).collect(Collectors.joining("\n"));
    }

    @Override
    public void close() {
        tlsPorts.keySet().forEach(RedisServer::close);
    }

    private RedisServer node(String... options) throws IOException {
        // A Sentinel has the server that it promotes rewrite its file.
        String config = Files.createTempFile(folder, "node", ".conf").toString();
        Stream<String> common = Stream.of(config, "--masterauth", PASSWORD, "--repl-diskless-sync-delay", "0");
        nodes.add(start(Stream.concat(common, Stream.of(options)).toArray(String[]::new)));
        return nodes.get(nodes.size() - 1);
    }

    private RedisServer start(String... options) {
        int port = Ports.free();
        Stream<String> secured = Stream.of(
                "--requirepass",
                PASSWORD,
                "--tls-port",
                "" + port,
                "--tls-replication",
                "yes",
                "--tls-auth-clients",
                "no",
                "--tls-cert-file",
                folder + "/server.crt",
                "--tls-key-file",
                folder + "/server.key",
                "--tls-ca-cert-file",
                folder + "/ca.crt");
        RedisServer server =
                new RedisServer(Stream.concat(Stream.of(options), secured).toArray(String[]::new));
        tlsPorts.put(server, port);
        return server;
    }

    private static String cli(RedisServer server, String... words) {
        return server.cli(Stream.concat(Stream.of("--no-auth-warning", "-a", PASSWORD), Stream.of(words))
                .toArray(String[]::new));
    }
}
