package dev.sluice.admin;

import dev.sluice.once.UnknownOutcomes;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import org.jspecify.annotations.Nullable;

@Path("/admin/upstreams/{name}/unknown-outcomes")
@Produces(MediaType.APPLICATION_JSON)
public final class UnknownOutcomesResource {
    private static final int PAGE = 1000;

    private final Admin admin;
    private final UnknownOutcomes outcomes;

    UnknownOutcomesResource(Admin admin, UnknownOutcomes outcomes) {
        this.admin = admin;
        this.outcomes = outcomes;
    }

    @GET
    public Uni<String> list(
            @PathParam("name") String name,
            @QueryParam("offset") @Nullable String offset,
            @QueryParam("limit") @Nullable String limit) {
        String upstream = admin.upstream(name).name();
        int skipped = offset == null ? 0 : number("offset", offset, 0, 999_999_999);
        int most = limit == null ? PAGE : number("limit", limit, 1, PAGE);
        return admin.answer(
                () -> outcomes.list(upstream, skipped, most).recover(failure -> away("Try again when it is back.")));
    }

    @POST
    @Path("/{id}/resolve")
    public Uni<String> resolve(@PathParam("name") String name, @PathParam("id") String id, byte @Nullable [] body) {
        String upstream = admin.upstream(name).name();
        String outcome = JsonBody.read(body, "outcome").requiredText("outcome");
        if (!outcome.equals("executed") && !outcome.equals("not-executed")) {
            throw AdminProblem.badRequest("\"outcome\" must be \"executed\" or \"not-executed\".");
        }
        return admin.answer(() -> outcomes.resolve(upstream, id, outcome.equals("executed"))
                .recover(failure -> away("Look at the list again when it is back."))
                .map(resolution -> switch (resolution) {
                    case RESOLVED -> JsonObject.of("id", id, "outcome", outcome);
                    case NO_SUCH_ID ->
                        throw AdminProblem.notFound(
                                "This upstream has no unknown outcome with that id. Take the id from the list; it is not the key.");
                    case STILL_RUNNING ->
                        throw AdminProblem.conflict(
                                "A call with that key is under way. Look at the list again when it has ended.");
                    case SETTLED_OTHERWISE ->
                        throw AdminProblem.conflict(
                                "That outcome is no longer unknown, and is recorded as the opposite.");
                }));
    }

    private static int number(String name, String text, int least, int most) {
        int number = text.matches("[0-9]{1,9}") ? Integer.parseInt(text) : -1;
        if (number < least || number > most) {
            throw AdminProblem.badRequest(name + " must be a whole number from " + least + " to " + most + ".");
        }
        return number;
    }

    private static <T> Future<T> away(String advice) {
        return Future.failedFuture(AdminProblem.stateUnavailable("Redis cannot be reached. " + advice));
    }
}
