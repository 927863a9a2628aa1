package dev.sluice.once;

import dev.sluice.call.Coordinator;
import dev.sluice.policy.Units;
import dev.sluice.redis.Fleet;
import dev.sluice.redis.Leases;
import dev.sluice.redis.Link;
import dev.sluice.redis.Links;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jspecify.annotations.Nullable;

/** This process's way to the idempotency records and locks, in Redis or in memory. On the coordinator only. */
@Singleton
final class Records {
    private final Coordinator coordinator;
    private final Fleet fleet;
    private final @Nullable Link link;
    private final Leases memoryLeases;
    private final Shelf shelf;
    private final ReceiptStore store;
    private final Journal journal;
    private final Settling settling;

    @Inject
    Records(
            Coordinator coordinator,
            Links links,
            Fleet fleet,
            MeterRegistry registry,
            @ConfigProperty(name = "sluice.record-memory", defaultValue = "64MiB") String memory) {
        this.coordinator = coordinator;
        this.fleet = fleet;
        link = links.state();
        memoryLeases = Leases.inMemory(coordinator, fleet.replicaId());
        shelf = new Shelf(coordinator, Units.size(memory));
        store = link == null
                ? new MemoryReceiptStore(coordinator, memoryLeases, shelf)
                : new RedisReceiptStore(coordinator, link, fleet);
        journal = new Journal(coordinator, store, shelf, link);
        settling = new Settling(coordinator, link);
        Gauge.builder("sluice.records.memory.bytes", shelf::bytes)
                .description("Memory that this replica's idempotency records take")
                .register(registry);
        Gauge.builder("sluice.records.memory.max.bytes", shelf::maxBytes)
                .description("SLUICE_RECORD_MEMORY")
                .register(registry);
        FunctionCounter.builder("sluice.records.forgotten", shelf, Shelf::forgotten)
                .description("Records that this replica can no longer write back, for want of memory")
                .register(registry);
    }

    ReceiptStore store() {
        return store;
    }

    Journal journal() {
        return journal;
    }

    Settling settling() {
        return settling;
    }

    Leases lockLeases(String upstream) {
        return link == null ? memoryLeases : Leases.inSettledRedis(coordinator, link, fleet, upstream);
    }

    JsonObject report() {
        return JsonObject.of(
                "in-memory",
                shelf.size(),
                "memory-bytes",
                shelf.bytes(),
                "max-memory-bytes",
                shelf.maxBytes(),
                "forgotten",
                shelf.forgotten(),
                "unsaved",
                journal.owed());
    }
}
