package dev.sluice.admin;

import dev.sluice.call.Coordinator;
import dev.sluice.policy.Policies;
import dev.sluice.policy.Upstream;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.function.Supplier;

/** What the admin resources share. */
@Singleton
final class Admin {
    private final Coordinator coordinator;
    private final Policies policies;

    Admin(Coordinator coordinator, Policies policies) {
        this.coordinator = coordinator;
        this.policies = policies;
    }

    /** The upstream of that name in the policy in force. Throws an {@link AdminProblem} if there is none. */
    Upstream upstream(String name) {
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

    /** Runs {@code work} on the coordinator, and answers with its result. */
    Uni<String> answer(Supplier<Future<JsonObject>> work) {
        return ask(work).map(JsonObject::encode);
    }

    /** Runs {@code work} on the coordinator, and comes back to the request's own context. */
    <T> Uni<T> ask(Supplier<Future<T>> work) {
        return coordinator.ask(Vertx.currentContext(), work);
    }
}
