package dev.sluice.idempotency.simulation;

import dev.sluice.idempotency.deferred.DeferredLookup;
import dev.sluice.pipeline.Stage;
import io.vertx.core.Future;
import java.util.Optional;

/** The idempotency layer of one release. */
interface ReplicaKeys {
    /** Puts a route's key in front of {@code next}. */
    Stage protect(PaymentRoute route, Stage next);

    Future<Void> writeBack(boolean lost);

    /** Takes no more work, and completes when the deferred calls that it had taken have ended or are put back. */
    default Future<Void> stopWork() {
        return Future.succeededFuture();
    }
    /** Asked again and again once the replica has been told to stop. */
    Future<Boolean> isSafeToExit();

    /** Resolves an unknown outcome as an operator does, and gives whether that changed it or may have. */
    Future<Boolean> resolve(Order order, boolean executed);

    /** Empty for a release that has no deferred calls. */
    default Optional<DeferredLookup> lookup() {
        return Optional.empty();
    }
}
