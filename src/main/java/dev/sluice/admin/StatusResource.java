package dev.sluice.admin;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;

@Path("/admin/status")
@Produces(MediaType.APPLICATION_JSON)
public final class StatusResource {
    private final Admin admin;
    private final Status status;

    StatusResource(Admin admin, Status status) {
        this.admin = admin;
        this.status = status;
    }

    @GET
    public Uni<String> status() {
        return admin.answer(() -> Future.succeededFuture(status.now()));
    }
}
