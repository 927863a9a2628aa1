package dev.sluice.transport.outbound;

import dev.sluice.core.BufferBudget;
import dev.sluice.core.PolicyChange;
import dev.sluice.pipeline.PartnerTransport;
import dev.sluice.policy.model.Endpoint;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.transport.channel.CertificateExpiry;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Vertx;
import org.jspecify.annotations.Nullable;

/** Carries one upstream's connections from one policy to the next, and reports on them. Used on the coordinator. */
public final class UpstreamConnections {
    private final String name;
    private final Vertx vertx;
    private final BufferBudget budget;
    private final CertificateExpiry certificate;
    private @Nullable PartnerClient client;

    public UpstreamConnections(String name, Vertx vertx, BufferBudget budget, MeterRegistry registry) {
        this.name = name;
        this.vertx = vertx;
        this.budget = budget;
        this.certificate = new CertificateExpiry(registry, name);
    }

    public PartnerTransport prepare(Endpoint endpoint, PolicyChange change) {
        PartnerClient next = new PartnerClient(vertx, budget, endpoint, client);
        change.onCommit(() -> {
            client = next;
            certificate.update(endpoint.tls().certExpires());
        });
        return next;
    }

    public void report(ReplicaStatus.Builder status) {
        if (client != null) {
            status.upstream(name).connection(client.status());
        }
        certificate.diagnose(status);
    }
}
