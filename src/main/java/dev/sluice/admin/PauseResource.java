package dev.sluice.admin;

import dev.sluice.limit.Limiter;
import dev.sluice.policy.Units;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Both calls take effect here even without Redis; {@code shared} says whether the other replicas know yet. */
@Path("/admin/upstreams/{name}")
@Produces(MediaType.APPLICATION_JSON)
public final class PauseResource {
    private static final Duration LONGEST = Duration.ofDays(30);

    private final Admin admin;
    private final Limiter limiter;

    PauseResource(Admin admin, Limiter limiter) {
        this.admin = admin;
        this.limiter = limiter;
    }

    @POST
    @Path("pause")
    public Uni<String> pause(@PathParam("name") String name, byte @Nullable [] body) {
        String upstream = admin.upstream(name).name();
        Duration length = length(JsonBody.read(body, "for").requiredText("for"));
        return admin.answer(() -> limiter.pause(upstream, length)
                .map(shared -> JsonObject.of("upstream", upstream, "paused-ms", length.toMillis(), "shared", shared)));
    }

    @POST
    @Path("resume")
    public Uni<String> resume(@PathParam("name") String name) {
        String upstream = admin.upstream(name).name();
        return admin.answer(
                () -> limiter.resume(upstream).map(shared -> JsonObject.of("upstream", upstream, "shared", shared)));
    }

    private static Duration length(String text) {
        Duration length;
        try {
            length = Units.duration(text);
        } catch (IllegalArgumentException e) {
            throw AdminProblem.badRequest("\"for\": " + e.getMessage());
        }
        if (length.isZero() || length.compareTo(LONGEST) > 0) {
            throw AdminProblem.badRequest("\"for\" must be more than 0 and at most 30d.");
        }
        return length;
    }
}
