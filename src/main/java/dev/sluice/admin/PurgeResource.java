package dev.sluice.admin;

import dev.sluice.cache.Caches;
import dev.sluice.cache.Purge;
import dev.sluice.call.Coordinator;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A purge takes effect here even without Redis; {@code shared} says whether the other replicas can know yet. */
@Path("/admin/upstreams/{name}/purge")
@Produces(MediaType.APPLICATION_JSON)
public final class PurgeResource {
    private final Admin admin;
    private final Caches caches;
    private final Coordinator coordinator;

    PurgeResource(Admin admin, Caches caches, Coordinator coordinator) {
        this.admin = admin;
        this.caches = caches;
        this.coordinator = coordinator;
    }

    @POST
    public Uni<String> purge(@PathParam("name") String name, byte @Nullable [] bytes) {
        String upstream = admin.upstream(name).name();
        JsonBody body = JsonBody.read(bytes, "path", "tag", "all");
        Map<String, Purge> asked = new HashMap<>();
        String path = body.text("path");
        if (path != null) {
            asked.put("path", path(path.strip()));
        }
        String tag = body.text("tag");
        if (tag != null) {
            asked.put("tag", tag(tag.strip()));
        }
        if (body.flag("all")) {
            asked.put("all", Purge.all());
        }
        if (asked.size() != 1) {
            throw AdminProblem.badRequest("The body needs exactly one of \"path\", \"tag\" and \"all\": true.");
        }
        Map.Entry<String, Purge> purge = asked.entrySet().iterator().next();
        return admin.answer(() -> caches.purge(upstream, purge.getValue(), coordinator.context())
                .map(shared -> answer(upstream, purge.getKey(), shared)));
    }

    private static Purge path(String path) {
        if (!path.startsWith("/")) {
            throw AdminProblem.badRequest(
                    "\"path\" is what follows the upstream's name in a call, such as /products/1.");
        }
        return Purge.path(path);
    }

    private static Purge tag(String tag) {
        if (tag.isEmpty()) {
            throw AdminProblem.badRequest("\"tag\" is empty.");
        }
        return Purge.tag(tag);
    }

    private static JsonObject answer(String upstream, String kind, boolean shared) {
        JsonObject answer = JsonObject.of("upstream", upstream, "purged", kind, "shared", shared);
        return shared ? answer : answer.put("note", "Redis is away. The other replicas will follow once it is back.");
    }
}
