package dev.sluice.admin.api;

import dev.sluice.admin.AdminContext;
import dev.sluice.cluster.membership.Seats;
import dev.sluice.core.Digest;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.core.Response;

/** Answers other replicas, which have no token. It tells no more than a health probe does. */
@Path("/q/peer/{upstream}")
public final class PeerResource {
    private final AdminContext admin;
    private final Seats seats;

    PeerResource(AdminContext admin, Seats seats) {
        this.admin = admin;
        this.seats = seats;
    }

    @GET
    public Uni<Response> ask(@PathParam("upstream") String upstream) {
        return admin.ask(() -> Future.succeededFuture(seats.hasRedis(upstream)))
                .map(hasRedis -> Response.noContent()
                        .header("Sluice-Replica", Digest.of(seats.replicaId()))
                        .header("Sluice-Redis", hasRedis ? "reached" : "away")
                        .build());
    }
}
