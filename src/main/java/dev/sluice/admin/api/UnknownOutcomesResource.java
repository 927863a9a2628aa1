package dev.sluice.admin.api;

import dev.sluice.admin.AdminContext;
import dev.sluice.admin.AdminProblem;
import dev.sluice.admin.QueryParameters;
import dev.sluice.core.Events;
import dev.sluice.idempotency.reconcile.UnknownOutcome;
import dev.sluice.idempotency.reconcile.UnknownOutcomes;
import dev.sluice.idempotency.reconcile.UnknownOutcomes.Resolution;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

@Path("/admin/upstreams/{name}/unknown-outcomes")
@Produces(MediaType.APPLICATION_JSON)
public final class UnknownOutcomesResource {
    private static final int PAGE = 1000;

    private final AdminContext admin;

    UnknownOutcomesResource(AdminContext admin) {
        this.admin = admin;
    }

    @GET
    public Uni<String> list(
            @PathParam("name") String name,
            @QueryParam("key") @Nullable String key,
            @QueryParam("offset") @Nullable String offset,
            @QueryParam("limit") @Nullable String limit) {
        int skipped = QueryParameters.offset(offset);
        int most = QueryParameters.number("limit", limit, PAGE, PAGE);
        String wanted = QueryParameters.text(key);
        return admin.answer(() -> {
            UnknownOutcomes outcomes = outcomesOf(name);
            return (wanted == null ? outcomes.list(skipped, most) : outcomes.find(wanted, skipped, most))
                    .recover(failure -> Future.failedFuture(AdminProblem.recordsUnavailable()))
                    .map(page -> JsonObject.of(
                            "total",
                            page.total(),
                            "unknown-outcomes",
                            new JsonArray(page.outcomes().stream()
                                    .map(UnknownOutcomesResource::json)
                                    .toList())));
        });
    }

    @POST
    @Path("/resolve")
    public Uni<String> resolveMany(@PathParam("name") String name, byte @Nullable [] body) {
        admin.upstream(name);
        BulkResolution asked = BulkResolution.read(body);
        Events events = admin.events();
        return admin.answer(() -> {
            UnknownOutcomes outcomes = outcomesOf(name).by(events);
            return (asked.byKey()
                            ? outcomes.resolveKeys(asked.names(), asked.ruling())
                            : outcomes.resolveIds(asked.names(), asked.ruling()))
                    .recover(failure -> Future.failedFuture(AdminProblem.recordsUnavailable()))
                    .map(results -> json(asked, results));
        });
    }

    @POST
    @Path("/{id}/resolve")
    public Uni<String> resolve(@PathParam("name") String name, @PathParam("id") String id, byte @Nullable [] body) {
        admin.upstream(name);
        UnknownOutcomes.Ruling ruling = BulkResolution.readRuling(body);
        Events events = admin.events();
        return admin.answer(() -> outcomesOf(name)
                .by(events)
                .resolveIds(List.of(id), ruling)
                .otherwise(List.of(Resolution.STATE_UNAVAILABLE))
                .map(results -> switch (results.get(0)) {
                    case RESOLVED -> JsonObject.of("id", id, "outcome", outcome(ruling));
                    case NOT_FOUND, AMBIGUOUS ->
                        throw AdminProblem.notFound(
                                "This upstream has no unknown outcome with that id. Take the id from the list; it is not the key.");
                    case IN_PROGRESS ->
                        throw AdminProblem.conflict(
                                "A call with that key, or its cancel, is under way. Look at the list again when it has ended.");
                    case SETTLED_OTHERWISE ->
                        throw AdminProblem.conflict("That outcome is no longer unknown, and is recorded otherwise.");
                    case STATE_UNAVAILABLE -> throw AdminProblem.recordsUnavailable();
                }));
    }

    private UnknownOutcomes outcomesOf(String upstream) {
        return admin.runtime(upstream).keys().unknownOutcomes();
    }

    private static JsonObject json(UnknownOutcome outcome) {
        JsonObject lastAsk = outcome.lastAskAt() == null
                ? null
                : JsonObject.of("at", outcome.lastAskAt().toString(), "status", outcome.lastAskStatus());
        return new JsonObject()
                .put("id", outcome.id())
                .put("key", outcome.key())
                .put("caller", outcome.caller())
                .put("route", outcome.route())
                .put("call-id", outcome.callId())
                .put("sent-at", outcome.sentAt().toString())
                .put("cause", outcome.cause())
                .put("per", outcome.per())
                .put("last-ask", lastAsk)
                .put("next-ask-at", Objects.toString(outcome.nextAskAt(), null));
    }

    private static JsonObject json(BulkResolution asked, List<Resolution> results) {
        JsonArray each = new JsonArray();
        for (int i = 0; i < results.size(); i++) {
            each.add(JsonObject.of(
                    asked.byKey() ? "key" : "id",
                    asked.names().get(i),
                    "result",
                    results.get(i).word()));
        }
        return JsonObject.of(
                "outcome",
                outcome(asked.ruling()),
                "resolved",
                Collections.frequency(results, Resolution.RESOLVED),
                "results",
                each);
    }

    private static String outcome(UnknownOutcomes.Ruling ruling) {
        return ruling.executed() ? "executed" : "not-executed";
    }
}
