package dev.sluice.admin.api;

import dev.sluice.admin.AdminContext;
import dev.sluice.admin.AdminProblem;
import dev.sluice.admin.JsonBody;
import dev.sluice.cache.purge.PurgeRequest;
import dev.sluice.core.Coordinator;
import dev.sluice.core.Events;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.route.RouteTable;
import dev.sluice.policy.syntax.PathNormalizer;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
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
    private final AdminContext admin;

    private final Coordinator coordinator;

    PurgeResource(AdminContext admin, Coordinator coordinator) {
        this.admin = admin;

        this.coordinator = coordinator;
    }

    @POST
    public Uni<String> purge(@PathParam("name") String name, byte @Nullable [] bytes) {
        Upstream settings = admin.upstream(name);
        String upstream = settings.name();
        JsonBody body = JsonBody.read(bytes, "path", "tag", "all");
        Map<String, PurgeRequest> asked = new HashMap<>();
        String path = body.text("path");
        if (path != null) {
            asked.put("path", path(path.strip()));
        }
        String tag = body.text("tag");
        if (tag != null) {
            asked.put("tag", tag(tag.strip()));
        }
        if (body.flag("all")) {
            asked.put("all", PurgeRequest.all());
        }
        if (asked.size() != 1) {
            throw AdminProblem.badRequest("The body needs exactly one of \"path\", \"tag\" and \"all\": true.");
        }
        Map.Entry<String, PurgeRequest> purge = asked.entrySet().iterator().next();
        boolean cacheable = isCacheable(settings, path);
        Events events = admin.events();
        return admin.answer(() -> admin.runtime(upstream)
                .cache()
                .purge(purge.getValue(), coordinator.context(), events)
                .map(shared -> answer(upstream, purge.getKey(), cacheable, shared)));
    }

    private static PurgeRequest path(String path) {
        if (!path.startsWith("/")) {
            throw AdminProblem.badRequest(
                    "\"path\" is what follows the upstream's name in a call, such as /products/1.");
        }
        return PurgeRequest.path(path);
    }

    private static PurgeRequest tag(String tag) {
        if (tag.isEmpty()) {
            throw AdminProblem.badRequest("\"tag\" is empty.");
        }
        return PurgeRequest.tag(tag);
    }

    /** Whether the policy lets the cache hold anything under that path, or at all if there is no path. */
    private static boolean isCacheable(Upstream upstream, @Nullable String path) {
        if (path == null) {
            return upstream.allRoutes().stream().anyMatch(route -> route.cache() != null);
        }
        String withoutQuery = PathNormalizer.asSent(path.strip()).split("\\?", 2)[0];
        RouteTable.Found found = new RouteTable(upstream).findOwn(HttpMethod.GET, withoutQuery);
        return found != null && found.route().cache() != null;
    }

    private static JsonObject answer(String upstream, String kind, boolean cacheable, boolean shared) {
        JsonObject answer =
                JsonObject.of("upstream", upstream, "purged", kind, "cacheable", cacheable, "shared", shared);
        if (!cacheable) {
            return answer.put(
                    "note",
                    kind.equals("path")
                            ? "No cached route matches this path. It is what follows the upstream's name in a call."
                            : "This upstream has no cached route.");
        }
        return shared ? answer : answer.put("note", "Redis is away. The other replicas will follow once it is back.");
    }
}
