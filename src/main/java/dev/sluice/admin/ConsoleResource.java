package dev.sluice.admin;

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
        return Pages.file("index.html");
    }

    @GET
    @Path("console/{file}")
    public Response file(@PathParam("file") String file) {
        return Pages.file(file);
    }
}
