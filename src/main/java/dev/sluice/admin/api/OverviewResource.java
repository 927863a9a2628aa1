package dev.sluice.admin.api;

import dev.sluice.admin.AdminContext;
import dev.sluice.admin.QueryParameters;
import dev.sluice.admin.auth.AdminCredentials;
import dev.sluice.admin.overview.FleetOverview;
import dev.sluice.admin.overview.FleetSurvey;
import dev.sluice.admin.overview.SeriesRecorder;
import dev.sluice.core.Clock;
import dev.sluice.policy.PolicyWatcher;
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
    private final AdminContext admin;
    private final AdminCredentials credentials;
    private final FleetSurvey survey;
    private final PolicyWatcher policies;
    private final Clock clock;

    OverviewResource(
            AdminContext admin, AdminCredentials credentials, FleetSurvey survey, PolicyWatcher policies, Clock clock) {
        this.admin = admin;
        this.credentials = credentials;
        this.survey = survey;
        this.policies = policies;
        this.clock = clock;
    }

    @GET
    public Uni<String> overview(@QueryParam("seconds") @Nullable String seconds) {
        int length = Math.max(
                FleetOverview.TRAFFIC_SECONDS,
                QueryParameters.number("seconds", seconds, FleetOverview.TRAFFIC_SECONDS, SeriesRecorder.SECONDS));
        JsonObject viewer = JsonObject.of("operator", admin.operator(), "read-only", admin.readOnly());
        return admin.ask(() -> survey.ask(length))
                .emitOn(Infrastructure.getDefaultWorkerPool())
                .map(replies -> JsonObject.of(
                                "time",
                                Instant.ofEpochMilli(clock.epochMillis()).toString(),
                                "needs-sign-in",
                                credentials.required())
                        .mergeIn(viewer)
                        .mergeIn(FleetOverview.of(replies, policies.current()).toJson())
                        .encode());
    }
}
