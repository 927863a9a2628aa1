package dev.sluice.admin.console;

import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.core.Response;

@Path("/")
public final class ConsoleResource {

    @GET
    public Response root() {
        return Response.status(Response.Status.SEE_OTHER)
                .header("Location", "/console")
                .build();
    }

    @GET
    @Path("console")
    public Response page() {
        return ConsoleFiles.file("index.html");
    }

    @GET
    @Path("console/{file}")
    public Response file(@PathParam("file") String file) {
        return ConsoleFiles.file(file);
    }
}
