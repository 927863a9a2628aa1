package dev.sluice.cluster.membership;

import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.core.SecretSettings;
import dev.sluice.policy.syntax.Units;
import dev.sluice.postgres.RecordsDatabase;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Optional;
import org.eclipse.microprofile.config.Config;
import org.eclipse.microprofile.config.inject.ConfigProperty;

/** This process, as the other replicas know it. */
@Singleton
final class LocalReplica {

    private final String id;
    private final long seatTimeout;
    private final String address;
    private final int assumedReplicas;
    private final boolean usesPostgres;

    @Inject
    LocalReplica(
            @ConfigProperty(name = "sluice.replica.id") Optional<String> id,
            Config config,
            @ConfigProperty(name = "sluice.proxy.port", defaultValue = "8080") int proxyPort,
            @ConfigProperty(name = "sluice.admin.host", defaultValue = "127.0.0.1") String adminHost,
            @ConfigProperty(name = "sluice.admin.port", defaultValue = "9000") int adminPort,
            @ConfigProperty(name = "sluice.advertised.host") Optional<String> advertisedHost,
            @ConfigProperty(name = "sluice.assume.replicas") Optional<Integer> assumedReplicas,
            @ConfigProperty(name = "sluice.seat.timeout", defaultValue = "10min") String seatTimeout) {
        this.seatTimeout = Units.duration(seatTimeout).toMillis();
        this.id = id.orElseGet(() -> machine().getHostName() + ":" + proxyPort);
        boolean everywhere = adminHost.equals("0.0.0.0") || adminHost.equals("::");
        String host = advertisedHost.orElseGet(() -> everywhere ? machine().getHostAddress() : adminHost);
        this.address = (host.contains(":") ? "[" + host + "]" : host) + ":" + adminPort;
        this.assumedReplicas = assumedReplicas.orElse(0);
        usesPostgres = SecretSettings.read(config, RecordsDatabase.SETTING).isPresent();
        if (assumedReplicas.isPresent() && this.assumedReplicas < 1) {
            throw new IllegalArgumentException("SLUICE_ASSUME_REPLICAS must be 1 or more");
        }
    }

    String id() {
        return id;
    }

    ReplicaIdentity newIncarnation(String uniqueId) {
        ReplicaIdentity identity = ReplicaIdentity.of(id, uniqueId, seatTimeout, address);
        return usesPostgres ? identity.withPostgres() : identity;
    }

    int assumedReplicas() {
        return assumedReplicas;
    }

    private static InetAddress machine() {
        try {
            return InetAddress.getLocalHost();
        } catch (UnknownHostException e) {
            throw new IllegalStateException(
                    "This machine's name has no address. Set SLUICE_REPLICA_ID and SLUICE_ADVERTISED_HOST.", e);
        }
    }
}
