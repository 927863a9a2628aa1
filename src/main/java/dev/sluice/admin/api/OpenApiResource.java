package dev.sluice.admin.api;

import dev.sluice.core.BundledFiles;
import io.vertx.core.json.Json;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import org.yaml.snakeyaml.Yaml;

/** Serves the admin API's description. Quarkus's extension would parse and render it at every start. */
@Path("/q/openapi")
public final class OpenApiResource {

    @GET
    public Response describe(
            @QueryParam("format") @DefaultValue("") String format,
            @HeaderParam("Accept") @DefaultValue("") String accept) {
        String yaml = BundledFiles.text("/META-INF/openapi.yaml");
        if (format.isEmpty() ? accept.contains(MediaType.APPLICATION_JSON) : format.equalsIgnoreCase("json")) {
            return Response.ok(Json.encode(new Yaml().load(yaml)), MediaType.APPLICATION_JSON)
                    .build();
        }
        return Response.ok(yaml, "application/yaml;charset=UTF-8").build();
    }
}
