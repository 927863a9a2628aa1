package dev.sluice.admin.overview;

import dev.sluice.admin.AdminProblem;
import dev.sluice.admin.FleetQuery;
import dev.sluice.cluster.Fleet;
import dev.sluice.core.Loop;
import dev.sluice.redis.RedisLinks;
import dev.sluice.telemetry.calls.RecentCalls;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Optional;

/** Finds a refused or unknown call on whichever replica served it. On the coordinator. */
@Singleton
public final class CallLookup {
    private final RecentCalls calls;
    private final StatusCollector status;
    private final String replica;
    private final FleetQuery query;

    CallLookup(RecentCalls calls, StatusCollector status, RedisLinks links, Loop loop, Fleet fleet) {
        this.calls = calls;
        this.status = status;
        this.replica = fleet.replicaId();
        this.query = new FleetQuery("calls", links.state(), loop, replica);
    }

    void start(@Observes StartupEvent started) {
        query.serve(
                question -> JsonObject.of("call", findHere(question.text("id")).orElse(null)));
    }

    /** Fails with an {@link AdminProblem}, which says "not found" only if every running replica has been asked. */
    public Future<JsonObject> find(String id) {
        return findHere(id)
                .map(Future::succeededFuture)
                .orElseGet(() ->
                        query.ask(JsonObject.of("id", id), status.now().seats()).map(CallLookup::pick));
    }

    private Optional<JsonObject> findHere(String id) {
        return calls.find(id).map(call -> call.toJson().put("replica", replica));
    }

    private static JsonObject pick(FleetQuery.FleetAnswers others) {
        return others.answers().stream()
                .filter(answer -> answer.has("call"))
                .map(answer -> answer.object("call").raw())
                .findAny()
                .orElseThrow(() -> others.silent().isEmpty()
                        ? AdminProblem.notFound(
                                "No running replica has that call among its last 10,000 refused or unknown"
                                        + " ones. Calls that the partner answered are only in the access log.")
                        : AdminProblem.stateUnavailable(
                                "The call was not found, but these replicas could not be asked: "
                                        + String.join(", ", others.silent()) + ". Ask them directly, or try again."));
    }
}
