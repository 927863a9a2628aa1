package dev.sluice.admin;

import dev.sluice.call.Digest;
import dev.sluice.seat.Seats;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.core.Response;

/** Answers other replicas, which have no token. It tells no more than a health probe does. */
@Path("/q/peer/{upstream}")
public final class PeerResource {
    private final Admin admin;
    private final Seats seats;

    PeerResource(Admin admin, Seats seats) {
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
