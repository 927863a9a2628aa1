package dev.sluice.idempotency;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.BufferBudget;
import dev.sluice.core.Events;
import dev.sluice.core.Loop;
import dev.sluice.core.SecretSettings;
import dev.sluice.encryption.Encryption;
import dev.sluice.encryption.SecretKeys;
import dev.sluice.idempotency.durable.DurableRecords;
import dev.sluice.idempotency.index.UsedKeyTable;
import dev.sluice.idempotency.queue.RecoveryWait;
import dev.sluice.idempotency.store.BoundedRecords;
import dev.sluice.idempotency.store.EncryptingRecordStore;
import dev.sluice.idempotency.store.MemoryRecordStore;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.RedisKeyIndex;
import dev.sluice.idempotency.store.RedisRecordStore;
import dev.sluice.policy.syntax.Units;
import dev.sluice.postgres.PostgresUrl;
import dev.sluice.postgres.RecordsDatabase;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisLinks;
import dev.sluice.redis.lease.Leases;
import dev.sluice.status.Finding;
import dev.sluice.status.RecordsStatus;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.status.StatusReporter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.eclipse.microprofile.config.Config;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jspecify.annotations.Nullable;

/** The memory and the stores that all upstreams' records and locks share. On the coordinator. */
@Singleton
public final class RecordStorage implements StatusReporter {
    private static final long TIDY_MILLIS = 5000;

    private final Loop loop;
    private final Fleet fleet;
    private final BufferBudget buffers;
    private final SecretKeys secretKeys;
    private final @Nullable RedisLink link;
    private final Leases memoryLeases;
    private final BoundedRecords records;
    private final UsedKeyTable usedKeys;
    private final @Nullable DurableRecords durable;
    private final Map<String, RecordStore> memoryStores = new HashMap<>();
    private final Map<String, UpstreamKeys> upstreams = new HashMap<>();

    RecordStorage(
            Loop loop,
            RedisLinks links,
            Fleet fleet,
            BufferBudget buffers,
            Encryption encryption,
            Vertx vertx,
            Events events,
            Config config,
            MeterRegistry registry,
            @ConfigProperty(name = "sluice.record-memory", defaultValue = "64MiB") String recordMemory,
            @ConfigProperty(name = "sluice.key-memory", defaultValue = "32MiB") String keyMemory) {
        this.loop = loop;
        this.fleet = fleet;
        this.buffers = buffers;
        secretKeys = encryption.keys();
        link = links.state();
        memoryLeases = Leases.inMemory(loop, fleet.replicaId());
        records = new BoundedRecords(loop, Units.size(recordMemory));
        usedKeys = new UsedKeyTable(Units.size(keyMemory));
        durable = SecretSettings.read(config, RecordsDatabase.SETTING)
                .map(url -> {
                    var database = new RecordsDatabase(vertx, loop, PostgresUrl.parse(url), events, registry);
                    loop.execute(() ->
                            database.onRestart(() -> upstreams.values().forEach(UpstreamKeys::postgresRestarted)));
                    return new DurableRecords(loop, database, links, fleet, usedKeys, registry);
                })
                .orElse(null);
        fleet.addRestorer(this::writeBack);
        Gauge.builder("sluice.records.memory.bytes", records::bytes)
                .description("Memory that this replica's idempotency records take")
                .register(registry);
        Gauge.builder("sluice.records.memory.max.bytes", records::maxBytes)
                .description("SLUICE_RECORD_MEMORY")
                .register(registry);
        FunctionCounter.builder("sluice.records.forgotten", records, BoundedRecords::forgotten)
                .description("Records that this replica can no longer write back, for want of memory")
                .register(registry);
        Gauge.builder("sluice.key.ids.bytes", usedKeys::bytes)
                .description("Memory that the ids of the fleet's keys take on this replica")
                .register(registry);
        FunctionCounter.builder("sluice.key.ids.forgotten", usedKeys, UsedKeyTable::forgotten)
                .description("Ids of keys that this replica has dropped at SLUICE_KEY_MEMORY")
                .register(registry);
    }

    @Override
    public void report(ReplicaStatus.Builder status) {
        upstreams.values().stream()
                .filter(UpstreamKeys::isClosed)
                .forEach(removed -> removed.deferred().findings().forEach(status::addFinding));
        int unsaved =
                upstreams.values().stream().mapToInt(UpstreamKeys::unsaved).sum();
        status.records(new RecordsStatus(
                records.size(),
                records.bytes(),
                records.maxBytes(),
                records.forgotten(),
                unsaved,
                usedKeys.size(),
                usedKeys.forgotten()));
        if (durable != null) {
            durable.report(status);
        } else if (usedKeys.forgotten() > 0) {
            status.addFinding(
                    Finding.inSection(
                            "replicas",
                            Finding.Severity.WARNING,
                            "The ids of the oldest keys no longer fit SLUICE_KEY_MEMORY. If Redis loses its data, a repeat of one of them is sent again."));
        }
    }

    KeyRecords.Backend backend(String upstream) {
        RecoveryWait recovery = new RecoveryWait(loop, link);
        Supplier<String> tokens = () -> fleet.replicaId() + ":"
                + Long.toUnsignedString(ThreadLocalRandom.current().nextLong(), Character.MAX_RADIX);
        if (durable != null) {
            RecordStore store = new EncryptingRecordStore(durable.store(upstream), secretKeys, loop);
            return new KeyRecords.Backend(
                    store,
                    records,
                    link == null ? null : new RedisKeyIndex(upstream, link),
                    usedKeys,
                    recovery,
                    tokens);
        }
        if (link == null) {
            RecordStore store =
                    memoryStores.computeIfAbsent(upstream, name -> new MemoryRecordStore(name, loop, records));
            return new KeyRecords.Backend(store, null, null, usedKeys, recovery, tokens);
        }
        return new KeyRecords.Backend(
                new EncryptingRecordStore(new RedisRecordStore(upstream, loop, link, fleet), secretKeys, loop),
                records,
                new RedisKeyIndex(upstream, link),
                usedKeys,
                recovery,
                tokens);
    }

    Leases lockLeases(String upstream) {
        return link == null ? memoryLeases : Leases.inSettledRedis(loop, link, fleet, upstream);
    }

    /** Has an upstream's keys and locks written back from now on. */
    void add(String upstream, UpstreamKeys keys) {
        if (upstreams.isEmpty()) {
            dropExpiredLater();
        }
        upstreams.put(upstream, keys);
        if (durable != null) {
            durable.start(upstream);
        }
    }

    void remove(String upstream, UpstreamKeys keys) {
        if (durable != null && keys.equals(upstreams.get(upstream))) {
            durable.stop(upstream);
        }
    }

    String name() {
        return durable == null ? "Redis" : "PostgreSQL";
    }

    Loop loop() {
        return loop;
    }

    /** Whether {@code SLUICE_SECRET_KEY} is set. */
    public boolean encrypts() {
        return secretKeys.isSet();
    }

    Fleet fleet() {
        return fleet;
    }

    BufferBudget buffers() {
        return buffers;
    }

    private Future<Void> writeBack(String upstream, boolean lost) {
        UpstreamKeys keys = upstreams.get(upstream);
        Future<Void> copied = durable == null ? Future.succeededFuture() : durable.writeBack(upstream, lost);
        return keys == null ? copied : copied.compose(done -> keys.writeBack(lost));
    }

    private void dropExpiredLater() {
        loop.schedule(TIDY_MILLIS, () -> {
            dropExpiredLater();
            records.dropExpired();
        });
    }
}
