package dev.sluice.admin;

import dev.sluice.events.EventId;
import dev.sluice.events.History;
import dev.sluice.events.Page;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import org.jspecify.annotations.Nullable;

@Path("/admin/events")
@Produces(MediaType.APPLICATION_JSON)
public final class EventsResource {
    private final Admin admin;
    private final History history;

    EventsResource(Admin admin, History history) {
        this.admin = admin;
        this.history = history;
    }

    @GET
    public Uni<String> events(
            @QueryParam("after") @Nullable String after,
            @QueryParam("before") @Nullable String before,
            @QueryParam("limit") @Nullable String limit) {
        Page page = new Page(id("after", after), id("before", before), Query.number("limit", limit, 100, 1000));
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
