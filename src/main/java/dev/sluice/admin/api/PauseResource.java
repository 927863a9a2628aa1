package dev.sluice.admin.api;

import dev.sluice.admin.AdminContext;
import dev.sluice.admin.AdminProblem;
import dev.sluice.admin.JsonBody;
import dev.sluice.core.Events;
import dev.sluice.policy.syntax.Units;
import dev.sluice.ratelimit.UpstreamLimits;
import dev.sluice.status.LimiterStatus;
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

    private final AdminContext admin;

    PauseResource(AdminContext admin) {
        this.admin = admin;
    }

    @POST
    @Path("pause")
    public Uni<String> pause(@PathParam("name") String name, byte @Nullable [] body) {
        String upstream = admin.upstream(name).name();
        Duration length = length(JsonBody.read(body, "for").requiredText("for"));
        Events events = admin.events();
        return admin.answer(() -> {
            UpstreamLimits limits = admin.runtime(upstream).limits();
            // A pause never shortens one that is in force.
            boolean changed = limits.report().pausedMillis() < length.toMillis();
            return limits.pause(length, events)
                    .map(shared -> JsonObject.of(
                            "upstream",
                            upstream,
                            "paused-ms",
                            length.toMillis(),
                            "remaining-ms",
                            limits.report().pausedMillis(),
                            "changed",
                            changed,
                            "shared",
                            shared));
        });
    }

    @POST
    @Path("resume")
    public Uni<String> resume(@PathParam("name") String name) {
        String upstream = admin.upstream(name).name();
        Events events = admin.events();
        return admin.answer(() -> {
            UpstreamLimits limits = admin.runtime(upstream).limits();
            LimiterStatus before = limits.report();
            boolean changed = before.pausedMillis() > 0 || before.pausedKeys() > 0;
            return limits.resume(events)
                    .map(shared -> JsonObject.of("upstream", upstream, "changed", changed, "shared", shared));
        });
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
