package dev.sluice.admin;

import dev.sluice.call.Clock;
import dev.sluice.policy.Policies;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.vertx.core.json.JsonObject;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

@Path("/admin/overview")
@Produces(MediaType.APPLICATION_JSON)
public final class OverviewResource {
    private final Admin admin;
    private final AdminToken token;
    private final Survey survey;
    private final Policies policies;
    private final Clock clock;

    OverviewResource(Admin admin, AdminToken token, Survey survey, Policies policies, Clock clock) {
        this.admin = admin;
        this.token = token;
        this.survey = survey;
        this.policies = policies;
        this.clock = clock;
    }

    @GET
    public Uni<String> overview(@QueryParam("seconds") @Nullable String seconds) {
        int length = Math.max(Overview.RECENT, Query.number("seconds", seconds, Overview.RECENT, Recorder.SECONDS));
        return admin.ask(() -> survey.ask(length))
                .emitOn(Infrastructure.getDefaultWorkerPool())
                .map(replies -> JsonObject.of(
                                "time",
                                Instant.ofEpochMilli(clock.epochMillis()).toString(),
                                "needs-sign-in",
                                token.set())
                        .mergeIn(new Overview(replies).json(policies.current()))
                        .encode());
    }
}
