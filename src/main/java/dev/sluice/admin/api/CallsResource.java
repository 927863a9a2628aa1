package dev.sluice.admin.api;

import dev.sluice.admin.AdminContext;
import dev.sluice.admin.overview.CallLookup;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;

@Path("/admin/calls/{id}")
@Produces(MediaType.APPLICATION_JSON)
public final class CallsResource {
    private final AdminContext admin;
    private final CallLookup calls;

    CallsResource(AdminContext admin, CallLookup calls) {
        this.admin = admin;
        this.calls = calls;
    }

    @GET
    public Uni<String> find(@PathParam("id") String id) {
        return admin.answer(() -> calls.find(id.strip()));
    }
}
