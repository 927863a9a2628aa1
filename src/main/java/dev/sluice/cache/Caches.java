package dev.sluice.cache;

import dev.sluice.call.CallObserver;
import dev.sluice.call.Drainable;
import dev.sluice.call.Events;
import dev.sluice.call.Loop;
import dev.sluice.call.Reporter;
import dev.sluice.call.Stage;
import dev.sluice.policy.Layer;
import dev.sluice.policy.Policy;
import dev.sluice.policy.Route;
import dev.sluice.policy.Units;
import dev.sluice.policy.Upstream;
import dev.sluice.redis.Fleet;
import dev.sluice.redis.Link;
import dev.sluice.redis.Links;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.arc.All;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Named;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jspecify.annotations.Nullable;

/** The {@code cache} layer. The stores, the loads under way and the counts outlive reloads. */
@Singleton
@Named("cache")
public final class Caches implements Layer, Reporter, Drainable {
    /** What is kept for one upstream that has a cached route. */
    private record State(Tally tally, Map<Key, Flight> flights) {}

    private final Loop loop;
    private final Links links;
    private final Fleet fleet;
    private final Events events;
    private final MeterRegistry meters;
    private final List<CallObserver> observers;
    private final long maxBytes;
    private final MemoryStore memory;
    private final Map<String, State> states = new HashMap<>();
    private final Map<String, Shelves> shelves = new HashMap<>();
    private @Nullable Store store;

    Caches(
            Loop loop,
            Links links,
            Fleet fleet,
            Events events,
            MeterRegistry meters,
            @All List<CallObserver> observers,
            @ConfigProperty(name = "sluice.l1.size", defaultValue = "64MiB") String size) {
        this.loop = loop;
        this.links = links;
        this.fleet = fleet;
        this.events = events;
        this.meters = meters;
        this.observers = observers;
        this.maxBytes = Units.size(size);
        this.memory = new MemoryStore(loop, maxBytes);
        Gauge.builder("sluice.cache.l1.bytes", memory, MemoryStore::bytes)
                .description("Heap that L1's entries take, by its own estimate")
                .register(meters);
        Gauge.builder("sluice.cache.l1.entries", memory, MemoryStore::size)
                .description("Entries in L1")
                .register(meters);
    }

    @Override
    public void load(Policy policy) {
        shelves.clear();
        policy.upstreams().forEach((name, upstream) -> {
            Set<String> cached = upstream.allRoutes().stream()
                    .filter(route -> route.cache() != null)
                    .map(Route::name)
                    .collect(Collectors.toSet());
            if (!cached.isEmpty()) {
                shelves.put(name, new Shelves(loop, memory, store(), upstream));
                states.computeIfAbsent(name, ignored -> new State(new Tally(meters, name), new ConcurrentHashMap<>()))
                        .tally()
                        .keepOnly(cached);
            }
        });
        states.forEach((name, state) -> {
            if (!shelves.containsKey(name)) {
                state.tally().close();
            }
        });
        states.keySet().retainAll(shelves.keySet());
    }

    @Override
    public Stage wrap(Upstream upstream, Route route, Stage next) {
        State state = states.get(upstream.name());
        Shelves all = shelves.get(upstream.name());
        if (state == null || all == null) {
            return next;
        }
        Shelf shelf = all.of(route);
        Stage reads = shelf == null
                ? next
                : new Reads(
                        loop,
                        route,
                        shelf,
                        next,
                        state.flights(),
                        state.tally().route(route.name()),
                        new Background(loop, upstream.name(), route.name(), observers));
        return new Writes(loop, store(), upstream, route, all, state.tally(), reads);
    }

    /** An operator's purge, on the coordinator. Completes with whether the other replicas can know of it yet. */
    public Future<Boolean> purge(String upstream, Purge purge, Context coordinator) {
        State state = states.get(upstream);
        if (state != null) {
            state.tally().purged();
        }
        events.record("purge", upstream, "An operator purged " + purge.what() + ".");
        return store().purge(upstream, List.of(purge.mark(upstream)), Store.Watch.NOTHING, coordinator)
                .map(Store.Purged::everywhere);
    }

    @Override
    public JsonObject report() {
        JsonObject upstreams = new JsonObject();
        states.forEach((name, state) ->
                upstreams.put(name, JsonObject.of("cache", state.tally().report(store().pendingPurges(name)))));
        JsonObject l1 =
                JsonObject.of("l1-bytes", memory.bytes(), "l1-max-bytes", maxBytes, "l1-entries", memory.size());
        return JsonObject.of("cache", l1, "upstreams", upstreams);
    }

    @Override
    public Future<Void> drain() {
        return store instanceof RedisStore shared ? shared.flush() : Future.succeededFuture();
    }

    /** Made at first use, so that a gateway without a cache subscribes to nothing. */
    private Store store() {
        if (store == null) {
            Link link = links.cache();
            store = link == null
                    ? memory
                    : new RedisStore(loop, link, links.oneServer(), fleet.replicaId(), memory, meters);
            loop.execute(this::tick);
        }
        return store;
    }

    private void tick() {
        loop.schedule(1000, this::tick);
        states.forEach((name, state) -> state.tally().tick(store().pendingPurges(name)));
    }
}
