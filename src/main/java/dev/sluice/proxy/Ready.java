package dev.sluice.proxy;

import dev.sluice.redis.Fleet;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/** A replica is ready once it knows its shares, and until it drains. Redis may come and go in between. */
@Readiness
@Singleton
final class Ready implements AsyncHealthCheck {
    private final ProxyServer server;
    private final Edge edge;
    private final Fleet fleet;

    @Inject
    Ready(ProxyServer server, Edge edge, Fleet fleet) {
        this.server = server;
        this.edge = edge;
        this.fleet = fleet;
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        boolean seated = fleet.ready();
        return Uni.createFrom()
                .item(HealthCheckResponse.named("proxy")
                        .status(server.address() != null && seated && !edge.draining())
                        .withData("seated", seated)
                        .withData("draining", edge.draining())
                        .build());
    }
}
