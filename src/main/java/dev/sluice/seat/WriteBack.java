package dev.sluice.seat;

import dev.sluice.redis.Keeper;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Has the limiter and the keepers write back, once for every break in contact and every epoch. */
final class WriteBack {
    private record Occasion(String epoch, long contact) {}

    private final String upstream;
    private final List<Keeper> keepers;
    private final Heartbeat heartbeat;
    private @Nullable Tenant tenant;
    private @Nullable Occasion done;
    private boolean running;
    private long startedAt;

    WriteBack(String upstream, List<Keeper> keepers, Heartbeat heartbeat) {
        this.upstream = upstream;
        this.keepers = keepers;
        this.heartbeat = heartbeat;
    }

    void serve(Tenant limiter) {
        tenant = limiter;
        startedAt = heartbeat.heardAt();
    }

    Tenant tenant() {
        return Objects.requireNonNull(tenant, "the seat has not been started");
    }

    long startedAt() {
        return startedAt;
    }

    boolean isDone(String epoch) {
        return done != null && done.contact == heartbeat.contact() && done.epoch.equals(epoch);
    }

    void forget() {
        done = null;
    }

    /** Starts the write-back unless it is done or running, and returns whether it is done. */
    boolean ensure(String epoch, boolean lost) {
        if (!running && !isDone(epoch)) {
            running = true;
            Occasion occasion = new Occasion(epoch, heartbeat.contact());
            List<Future<Void>> parts = new ArrayList<>(List.of(tenant().writeBack(epoch, lost)));
            keepers.forEach(
                    keeper -> parts.add(Future.succeededFuture().compose(go -> keeper.writeBack(upstream, lost))));
            Future.join(parts).onComplete(result -> {
                running = false;
                if (result.succeeded()) {
                    done = occasion;
                    heartbeat.hurry();
                }
            });
        }
        return isDone(epoch);
    }
}
