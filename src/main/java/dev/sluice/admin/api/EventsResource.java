package dev.sluice.admin.api;

import dev.sluice.admin.AdminContext;
import dev.sluice.admin.AdminProblem;
import dev.sluice.admin.QueryParameters;
import dev.sluice.telemetry.events.EventFilter;
import dev.sluice.telemetry.events.EventHistory;
import dev.sluice.telemetry.events.EventId;
import dev.sluice.telemetry.events.EventRange;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import java.time.LocalTime;
import java.util.List;
import org.jspecify.annotations.Nullable;

@Path("/admin/events")
@Produces(MediaType.APPLICATION_JSON)
public final class EventsResource {
    private final AdminContext admin;
    private final EventHistory history;

    EventsResource(AdminContext admin, EventHistory history) {
        this.admin = admin;
        this.history = history;
    }

    @GET
    public Uni<String> events(
            @QueryParam("after") @Nullable String after,
            @QueryParam("before") @Nullable String before,
            @QueryParam("limit") @Nullable String limit,
            @QueryParam("upstream") List<String> upstreams,
            @QueryParam("kind") List<String> kinds,
            @QueryParam("from") @Nullable String from,
            @QueryParam("to") @Nullable String to) {
        EventFilter filter = new EventFilter(
                QueryParameters.names(upstreams),
                QueryParameters.names(kinds),
                QueryParameters.time("from", from, LocalTime.MIN, Long.MIN_VALUE),
                QueryParameters.time("to", to, LocalTime.MAX, Long.MAX_VALUE));
        if (filter.from() > filter.to()) {
            throw AdminProblem.badRequest("from must not be later than to.");
        }
        EventRange page = new EventRange(
                id("after", after), id("before", before), QueryParameters.number("limit", limit, 100, 1000), filter);
        return admin.answer(() -> history.read(page));
    }

    private static @Nullable EventId id(String name, @Nullable String text) {
        if (text == null || text.isEmpty()) {
            return null;
        }
        return EventId.parse(text)
                .orElseThrow(() -> AdminProblem.badRequest(name + " must be an event's id, such as 1893974400000-0."));
    }
}
