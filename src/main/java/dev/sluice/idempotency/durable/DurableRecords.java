package dev.sluice.idempotency.durable;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.Loop;
import dev.sluice.idempotency.index.UsedKeyTable;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.RedisKeyIndex;
import dev.sluice.idempotency.store.RedisRecordStore;
import dev.sluice.postgres.RecordsDatabase;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisLinks;
import dev.sluice.status.Finding;
import dev.sluice.status.PostgresStatus;
import dev.sluice.status.ReplicaStatus;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;

/** The stores of all upstreams under {@code SLUICE_RECORDS_URL}, and what the status says of them. */
public final class DurableRecords {
    private record Pair(RecordStore store, RecordCopier copier) {}

    private final Loop loop;
    private final RecordsDatabase database;
    private final RedisLinks links;
    private final Fleet fleet;
    private final UsedKeyTable usedKeys;
    private final GroupCommit commits;
    private final Map<String, Pair> pairs = new HashMap<>();
    private final Map<String, RecordCopier> inUse = new TreeMap<>();

    public DurableRecords(
            Loop loop,
            RecordsDatabase database,
            RedisLinks links,
            Fleet fleet,
            UsedKeyTable usedKeys,
            MeterRegistry registry) {
        this.loop = loop;
        this.database = database;
        this.links = links;
        this.fleet = fleet;
        fleet.onRoster(this::rosterRead);
        this.usedKeys = usedKeys;
        commits = new GroupCommit(loop, database, registry);
        loop.execute(new ExpirySweeper(loop, database)::sweep);
    }

    public RecordStore store(String upstream) {
        RedisLink link = links.state();
        return link == null
                ? new PostgresRecordStore(upstream, database, commits)
                : pairs.computeIfAbsent(upstream, name -> pair(name, link)).store;
    }

    /** Starts to copy an upstream's records between the stores. */
    public void start(String upstream) {
        Optional.ofNullable(pairs.get(upstream)).ifPresent(pair -> {
            inUse.put(upstream, pair.copier);
            pair.copier.start();
        });
    }

    public void stop(String upstream) {
        Optional.ofNullable(inUse.remove(upstream)).ifPresent(RecordCopier::stop);
    }

    /** Gives Redis, which is back, what it lacks. Never fails. */
    public Future<Void> writeBack(String upstream, boolean lost) {
        RecordCopier copier = inUse.get(upstream);
        return copier == null ? Future.succeededFuture() : copier.writeBack(lost);
    }

    public void report(ReplicaStatus.Builder status) {
        String error = database.error();
        status.postgres(new PostgresStatus(
                database.isUp(),
                error,
                database.server().version(),
                upstreams(RecordCopier::needsRedis),
                upstreams(copier -> !copier.isRedisComplete())));
        if (error != null) {
            add(
                    status,
                    Finding.Severity.CRITICAL,
                    "postgres-away",
                    "A replica cannot use the database of SLUICE_RECORDS_URL, so it refuses keyed calls. " + error);
            return;
        }
        database.recentFailure()
                .ifPresent(why -> add(
                        status,
                        Finding.Severity.WARNING,
                        "postgres-failing",
                        "A statement on the database of SLUICE_RECORDS_URL has failed in the last minute. " + why));
        if (!database.server().fsync()) {
            add(
                    status,
                    Finding.Severity.WARNING,
                    "postgres-unsafe",
                    "The database of SLUICE_RECORDS_URL runs with fsync off, so a crash of its machine can lose payment records.");
        }
        inUse.forEach((upstream, copier) -> {
            if (copier.needsRedis()) {
                status.addFinding(Finding.about(
                                upstream,
                                Finding.Severity.NOTE,
                                "Keyed calls to " + upstream + " still need Redis: "
                                        + (copier.isMixed()
                                                ? "a replica without SLUICE_RECORDS_URL has a seat."
                                                : "its keys are being copied to PostgreSQL."))
                        .withCode("records-need-redis"));
            }
            if (copier.isMixed() && !copier.isRedisComplete()) {
                status.addFinding(Finding.about(
                                upstream,
                                Finding.Severity.WARNING,
                                "Redis may lack keys of " + upstream
                                        + " that PostgreSQL has, and a replica without SLUICE_RECORDS_URL would send them again.")
                        .withCode("redis-behind"));
            }
        });
    }

    private static void add(ReplicaStatus.Builder status, Finding.Severity severity, String code, String text) {
        status.addFinding(Finding.inSection("replicas", severity, text).withCode(code));
    }

    private List<String> upstreams(Predicate<RecordCopier> test) {
        return inUse.entrySet().stream()
                .filter(entry -> test.test(entry.getValue()))
                .map(Map.Entry::getKey)
                .toList();
    }

    private Pair pair(String upstream, RedisLink link) {
        RecordStore postgres = new PostgresRecordStore(upstream, database, commits);
        RecordStore redis = new RedisRecordStore(upstream, loop, link, fleet);
        var mirror = new RedisMirror(loop, link, redis, database::now);
        var redisImport = new RedisImport(loop, new RedisKeyIndex(upstream, link), redis, postgres);
        var copier = new RecordCopier(
                upstream, loop, fleet, link, links.tried(), new CopyProgress(upstream, database), redisImport, mirror);
        return new Pair(new PairedRecordStore(upstream, loop, postgres, redis, mirror, copier, usedKeys), copier);
    }

    private void rosterRead(String upstream) {
        Optional.ofNullable(inUse.get(upstream)).ifPresent(RecordCopier::rosterRead);
    }
}
