package dev.sluice.admin;

import dev.sluice.call.Coordinator;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;
import java.util.function.Supplier;

/** What the admin resources share. */
@Singleton
final class Admin {
    private final Coordinator coordinator;

    Admin(Coordinator coordinator) {
        this.coordinator = coordinator;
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
