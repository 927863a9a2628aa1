package dev.sluice.runtime;

import dev.sluice.core.Message;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.AttemptPlan;
import dev.sluice.pipeline.Guard;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.route.RouteTable;
import dev.sluice.resilience.UpstreamBreakers;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * One upstream's routes under one policy. It never changes; a reload makes another.
 *
 * @param unmatched the plan of calls that match no route, which Sluice's own calls use even under {@code unmatched: refuse}
 */
public record UpstreamRoutes(
        Upstream upstream, RouteTable table, Map<String, RoutePipeline> pipelines, AttemptPlan unmatched) {
    public RoutePipeline pipeline(Route route) {
        return Objects.requireNonNull(pipelines.get(route.name()));
    }

    /** Routes a request again that was first routed under another policy. Throws a {@link Refusal}. */
    AttemptPlan planFor(Message request) {
        RouteTable.Found found = table.find(request.method(), request.path());
        if (found == null) {
            throw new Refusal(Problem.NO_ROUTE, "The call's route left the policy while the call waited.");
        }
        return pipeline(found.route()).plan().withVariables(found.variables());
    }

    Route routeOfOwnCall(Message request) {
        RouteTable.Found found = table.find(request.method(), request.path());
        return found == null ? upstream.defaults() : found.route();
    }

    AttemptPlan planOfOwnCall(Message request) {
        AttemptPlan plan = table.find(request.method(), request.path()) == null ? unmatched : planFor(request);
        List<Guard> guards = plan.guards().stream()
                .filter(guard -> !UpstreamBreakers.isBreaker(guard))
                .toList();
        return new AttemptPlan(guards, plan.transport(), plan.timeoutMillis(), plan.variables());
    }
}
