package dev.sluice.admin;

import dev.sluice.core.Coordinator;
import dev.sluice.core.Events;
import dev.sluice.policy.PolicyWatcher;
import dev.sluice.policy.model.Upstream;
import dev.sluice.runtime.PolicyRuntime;
import dev.sluice.runtime.UpstreamRuntime;
import dev.sluice.telemetry.events.EventLog;
import io.quarkus.vertx.http.runtime.CurrentVertxRequest;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.web.RoutingContext;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the admin resources share. */
@Singleton
public final class AdminContext {
    private static final String OPERATOR = "sluice.operator";
    private static final String READ_ONLY = "sluice.read-only";

    private final EventLog events;
    private final CurrentVertxRequest request;
    private final Coordinator coordinator;
    private final PolicyWatcher policies;
    private final PolicyRuntime runtime;

    AdminContext(
            Coordinator coordinator,
            PolicyWatcher policies,
            PolicyRuntime runtime,
            EventLog events,
            CurrentVertxRequest request) {
        this.events = events;
        this.request = request;
        this.runtime = runtime;
        this.coordinator = coordinator;
        this.policies = policies;
    }

    /** The upstream of that name in the policy in force. Throws an {@link AdminProblem} if there is none. */
    public Upstream upstream(String name) {
        Map<String, Upstream> upstreams = policies.current().upstreams();
        Upstream upstream = upstreams.get(name);
        if (upstream == null) {
            throw new AdminProblem(
                    404,
                    "unknown-upstream",
                    "The policy has no such upstream. It has: " + String.join(", ", upstreams.keySet()) + ".");
        }
        return upstream;
    }

    /** The running state of an upstream, on the coordinator. Throws an {@link AdminProblem} if there is none. */
    public UpstreamRuntime runtime(String name) {
        return Objects.requireNonNull(runtime.upstream(upstream(name).name()));
    }

    /** Runs {@code work} on the coordinator, and answers with its result. */
    public Uni<String> answer(Supplier<Future<JsonObject>> work) {
        return ask(work).map(JsonObject::encode);
    }

    /** Runs {@code work} on the coordinator, and comes back to the request's own context. */
    public <T> Uni<T> ask(Supplier<Future<T>> work) {
        return coordinator.ask(Vertx.currentContext(), work);
    }

    /** Notes who sent a request, once that has been checked. */
    public static void identify(RoutingContext exchange, @Nullable String operator, boolean readOnly) {
        if (operator != null) {
            exchange.put(OPERATOR, operator).put(READ_ONLY, readOnly);
        }
    }

    /** The named operator who sent the current request, if any. On the request's thread. */
    public @Nullable String operator() {
        return request.getCurrent().get(OPERATOR);
    }

    /** On the request's thread. */
    public boolean readOnly() {
        return request.getCurrent().get(READ_ONLY, false);
    }

    /** Records events in the name of the current request's operator. Get it on the request's thread; use it on any. */
    public Events events() {
        return eventsBy(operator());
    }

    public Events eventsBy(@Nullable String operator) {
        return operator == null ? events : events.by(operator);
    }
}
