package dev.sluice.once;

import dev.sluice.call.Coordinator;
import dev.sluice.call.Drainable;
import dev.sluice.call.Events;
import dev.sluice.call.Reporter;
import dev.sluice.call.Stage;
import dev.sluice.policy.Idempotency;
import dev.sluice.policy.Layer;
import dev.sluice.policy.Policy;
import dev.sluice.policy.Route;
import dev.sluice.policy.Template;
import dev.sluice.policy.Upstream;
import dev.sluice.redis.Fleet;
import dev.sluice.redis.Keeper;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Inject;
import jakarta.inject.Named;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jboss.logging.Logger;

/** Idempotency keys, and inside them {@code one-at-a-time} locks, so that a replay waits for no lock. */
@Singleton
@Named("once")
final class OnceLayer implements Layer, Keeper, Reporter, Drainable {
    private static final Logger LOG = Logger.getLogger(OnceLayer.class);
    private static final long COUNT_MILLIS = 1000;
    private static final long TIDY_MILLIS = 5000;
    private static final long LAST_WRITES_MILLIS = 10_000;

    private final Coordinator coordinator;
    private final Records records;
    private final Fleet fleet;
    private final Events events;
    private final MeterRegistry registry;
    private final Map<String, Desk> desks = new HashMap<>();
    private boolean started;

    @Inject
    OnceLayer(Coordinator coordinator, Records records, Fleet fleet, Events events, MeterRegistry registry) {
        this.coordinator = coordinator;
        this.records = records;
        this.fleet = fleet;
        this.events = events;
        this.registry = registry;
    }

    @Override
    public void load(Policy policy) {
        if (!started) {
            started = true;
            fleet.keep(this);
            every(COUNT_MILLIS, () -> desks.values().forEach(Desk::countUnknown));
            every(TIDY_MILLIS, records.journal()::tidy);
        }
        desks.forEach((upstream, desk) -> {
            if (!policy.upstreams().containsKey(upstream)) {
                desk.close();
            }
        });
        desks.keySet().retainAll(policy.upstreams().keySet());
    }

    @Override
    public Stage wrap(Upstream upstream, Route route, Stage next) {
        int maxQueue = upstream.quota().maxQueue();
        Stage stage = next;
        Template lock = route.oneAtATime();
        if (lock != null) {
            stage = new LockStage(
                    coordinator, desk(upstream).locks(), lock, route.timeout().toMillis(), maxQueue, stage);
        }
        Idempotency rules = route.idempotency();
        if (rules != null) {
            stage = new KeyedStage(
                    coordinator,
                    desk(upstream),
                    new KeyReader(upstream, route, rules),
                    rules.releaseOn(),
                    maxQueue,
                    stage);
        }
        return stage;
    }

    @Override
    public Future<Void> writeBack(String upstream, boolean lost) {
        Desk desk = desks.get(upstream);
        // Leases go first, so that no claim under way is ever seen without its own.
        return (desk == null ? Future.<Void>succeededFuture() : desk.restoreLeases())
                .compose(restored -> records.journal().writeBack(upstream, lost));
    }

    @Override
    public JsonObject report() {
        JsonObject upstreams = new JsonObject();
        desks.forEach((upstream, desk) -> upstreams.put(upstream, desk.report()));
        return JsonObject.of("records", records.report(), "upstreams", upstreams);
    }

    @Override
    public Future<Void> drain() {
        return Future.future(done -> awaitLastWrites(coordinator.millis() + LAST_WRITES_MILLIS, done));
    }

    /** Brings an upstream's gauge up to date. */
    void recount(String upstream) {
        Optional.ofNullable(desks.get(upstream)).ifPresent(Desk::countUnknown);
    }

    private void awaitLastWrites(long until, Promise<Void> done) {
        int owed = records.journal().owed()
                + desks.values().stream().mapToInt(desk -> desk.locks().owed()).sum();
        if (owed > 0 && coordinator.millis() < until) {
            coordinator.schedule(50, () -> awaitLastWrites(until, done));
            return;
        }
        if (owed > 0) {
            LOG.warnf("Redis has not heard how %d keyed or locked calls ended; their keys will be unknown", owed);
        }
        done.complete();
    }

    private Desk desk(Upstream upstream) {
        return desks.computeIfAbsent(upstream.name(), name -> new Desk(coordinator, name, records, events, registry));
    }

    private void every(long millis, Runnable task) {
        coordinator.schedule(millis, () -> {
            every(millis, task);
            task.run();
        });
    }
}
