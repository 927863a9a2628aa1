package dev.sluice.runtime;

import dev.sluice.core.Coordinator;
import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Attempt;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallObserver;
import dev.sluice.pipeline.FailureKind;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.OwnCalls;
import dev.sluice.policy.model.Route;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;

/** Sends Sluice's own calls under the policy in force, and counts them as a caller's calls are counted. */
final class OwnCallSender implements OwnCalls {
    private final Coordinator coordinator;
    private final Supplier<RoutingTable> routing;
    private final List<CallObserver> observers;

    OwnCallSender(Coordinator coordinator, Supplier<RoutingTable> routing, List<CallObserver> observers) {
        this.coordinator = coordinator;
        this.routing = routing;
        this.observers = observers;
    }

    @Override
    public Future<AttemptResult> send(String upstream, Message request, Guard guard) {
        Route route;
        try {
            route = routesOf(upstream).routeOfOwnCall(request);
        } catch (Refusal unroutable) {
            return Future.succeededFuture(new AttemptResult.NotSent(FailureKind.REFUSED, unroutable));
        }
        long began = System.nanoTime();
        Call call = Call.of(
                        "own-" + Long.toHexString(ThreadLocalRandom.current().nextLong()),
                        request,
                        coordinator.context(),
                        Priority.LOW,
                        coordinator.millis() + route.maxWait().toMillis())
                .guardedBy(guard);
        Promise<AttemptResult> result = Promise.promise();
        Attempt.run(coordinator, again -> routesOf(upstream).planOfOwnCall(again), call, result::complete);
        return result.future().onSuccess(ended -> {
            if (ended.written()) {
                Refusal refusal = ended instanceof AttemptResult.Failed failed ? failed.refusal() : null;
                int status = refusal == null
                        ? ((AttemptResult.Answered) ended).answer().status()
                        : refusal.problem().status();
                observers.forEach(observer ->
                        observer.ended(upstream, route.name(), call, status, refusal, System.nanoTime() - began));
            }
        });
    }

    private UpstreamRoutes routesOf(String upstream) {
        UpstreamRoutes routes = routing.get().routesOf(upstream);
        if (routes == null) {
            throw new Refusal(Problem.UNKNOWN_UPSTREAM, "The upstream has left the policy.");
        }
        return routes;
    }
}
