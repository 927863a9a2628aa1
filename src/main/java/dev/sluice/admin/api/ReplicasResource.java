package dev.sluice.admin.api;

import dev.sluice.admin.AdminContext;
import dev.sluice.admin.AdminProblem;
import dev.sluice.cluster.membership.Seats;
import dev.sluice.core.Events;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;

@Path("/admin/replicas/{id}")
@Produces(MediaType.APPLICATION_JSON)
public final class ReplicasResource {
    private final AdminContext admin;
    private final Seats seats;

    ReplicasResource(AdminContext admin, Seats seats) {
        this.admin = admin;
        this.seats = seats;
    }

    @DELETE
    public Uni<String> free(@PathParam("id") String id) {
        Events events = admin.events();
        return admin.answer(() -> seats.free(id).map(result -> switch (result) {
            case FREED -> {
                events.record("seat-freed", null, "An operator freed the seat of " + id + ".");
                yield JsonObject.of("freed", id);
            }
            case NO_SUCH_SEAT ->
                throw AdminProblem.notFound("No replica has a seat under that id. /admin/status lists them.");
            case STILL_PRESENT ->
                throw AdminProblem.conflict("That replica is running. Stop it, and it gives up its seat.");
            case REDIS_AWAY ->
                throw AdminProblem.stateUnavailable("Redis is not available. Try again when it is back.");
        }));
    }
}
