package dev.sluice.admin.api;

import dev.sluice.admin.AdminContext;
import dev.sluice.admin.overview.ReplicaDiagnosis;
import dev.sluice.admin.overview.StatusCollector;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.status.StatusPart;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;

@Path("/admin/status")
@Produces(MediaType.APPLICATION_JSON)
public final class StatusResource {
    private final AdminContext admin;
    private final StatusCollector status;
    private final ReplicaDiagnosis diagnosis;

    StatusResource(AdminContext admin, StatusCollector status, ReplicaDiagnosis diagnosis) {
        this.diagnosis = diagnosis;
        this.admin = admin;
        this.status = status;
    }

    @GET
    public Uni<String> status() {
        return admin.answer(() -> {
            ReplicaStatus own = status.now();
            return Future.succeededFuture(own.toJson().put("diagnosis", StatusPart.array(diagnosis.of(own))));
        });
    }
}
