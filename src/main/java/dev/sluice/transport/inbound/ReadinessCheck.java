package dev.sluice.transport.inbound;

import dev.sluice.cluster.Fleet;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/** A replica is ready once it knows its shares, and until it drains. Redis may come and go in between. */
@Readiness
@Singleton
final class ReadinessCheck implements AsyncHealthCheck {
    private final ProxyServer server;
    private final ProxyState state;
    private final Fleet fleet;

    @Inject
    ReadinessCheck(ProxyServer server, ProxyState state, Fleet fleet) {
        this.server = server;
        this.state = state;
        this.fleet = fleet;
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        boolean seated = fleet.ready();
        return Uni.createFrom()
                .item(HealthCheckResponse.named("proxy")
                        .status(server.address() != null && seated && !state.draining())
                        .withData("seated", seated)
                        .withData("draining", state.draining())
                        .build());
    }
}
