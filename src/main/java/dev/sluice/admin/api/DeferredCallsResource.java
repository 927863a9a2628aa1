package dev.sluice.admin.api;

import dev.sluice.admin.AdminContext;
import dev.sluice.admin.AdminProblem;
import dev.sluice.admin.JsonBody;
import dev.sluice.admin.QueryParameters;
import dev.sluice.core.Events;
import dev.sluice.idempotency.deferred.WaitingCalls;
import dev.sluice.idempotency.deferred.Withdrawal;
import dev.sluice.idempotency.record.Deferral;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

@Path("/admin/upstreams/{name}/deferred-calls")
@Produces(MediaType.APPLICATION_JSON)
public final class DeferredCallsResource {
    private static final int PAGE = 1000;
    private static final int MAX_BYTES = 1 << 20;

    private final AdminContext admin;

    DeferredCallsResource(AdminContext admin) {
        this.admin = admin;
    }

    @GET
    public Uni<String> list(
            @PathParam("name") String name,
            @QueryParam("route") @Nullable String route,
            @QueryParam("offset") @Nullable String offset,
            @QueryParam("limit") @Nullable String limit) {
        int skipped = QueryParameters.offset(offset);
        int most = QueryParameters.number("limit", limit, PAGE, PAGE);
        return admin.answer(() -> callsOf(name)
                .list(QueryParameters.text(route), skipped, most)
                .recover(failure -> Future.failedFuture(AdminProblem.recordsUnavailable()))
                .map(page -> JsonObject.of(
                        "total",
                        page.total(),
                        "calls",
                        new JsonArray(page.calls().stream()
                                .map(DeferredCallsResource::json)
                                .toList()))));
    }

    @POST
    @Path("/withdraw")
    public Uni<String> withdrawMany(@PathParam("name") String name, byte @Nullable [] body) {
        admin.upstream(name);
        List<String> ids = JsonBody.read(body, MAX_BYTES, "ids").texts("ids").stream()
                .distinct()
                .toList();
        if (ids.isEmpty() || ids.size() > PAGE) {
            throw AdminProblem.badRequest("\"ids\" must list from 1 to " + PAGE + " entries.");
        }
        return withdraw(name, ids).map(results -> {
            JsonArray each = new JsonArray();
            IntStream.range(0, ids.size())
                    .forEach(i -> each.add(JsonObject.of(
                            "id", ids.get(i), "result", results.get(i).word())));
            return JsonObject.of("withdrawn", Collections.frequency(results, Withdrawal.WITHDRAWN), "results", each)
                    .encode();
        });
    }

    @DELETE
    @Path("/{id}")
    public Uni<Void> withdrawOne(@PathParam("name") String name, @PathParam("id") String id) {
        return withdraw(name, List.of(id)).chain(results -> switch (results.get(0)) {
            case WITHDRAWN -> Uni.createFrom().voidItem();
            case IN_PROGRESS -> throw AdminProblem.conflict("The call may have been sent, so it cannot be withdrawn.");
            case NOT_FOUND ->
                throw AdminProblem.notFound(
                        "This upstream has no deferred call with that id. Take the id from the list; it is not the key.");
            case STATE_UNAVAILABLE -> throw AdminProblem.recordsUnavailable();
        });
    }

    private Uni<List<Withdrawal>> withdraw(String upstream, List<String> ids) {
        Events events = admin.events();
        return admin.ask(() -> callsOf(upstream).withdraw(ids).onSuccess(results -> {
            int withdrawn = Collections.frequency(results, Withdrawal.WITHDRAWN);
            if (withdrawn > 0) {
                events.record(
                        "deferred",
                        upstream,
                        "An operator withdrew " + withdrawn
                                + (withdrawn == 1 ? " deferred call." : " deferred calls."));
            }
        }));
    }

    private WaitingCalls callsOf(String upstream) {
        return admin.runtime(upstream).keys().deferred().waiting();
    }

    private static JsonObject json(WaitingCalls.ListedCall call) {
        Deferral deferral = call.deferral();
        return new JsonObject()
                .put("id", call.id())
                .put("key", call.key())
                .put("caller", deferral.caller())
                .put("route", deferral.route())
                .put("call-id", call.callId())
                .put("priority", deferral.priority().name().toLowerCase(Locale.ROOT))
                .put("accepted-at", Instant.ofEpochMilli(deferral.acceptedAt()).toString())
                .put("expires-at", Instant.ofEpochMilli(deferral.deadline()).toString());
    }
}
