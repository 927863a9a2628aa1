package dev.sluice.idempotency.simulation;

import dev.sluice.cluster.roster.RedisRosterStore;
import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.redis.RedisKeys;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.InMemoryKeyspace;
import dev.sluice.testing.InMemoryRedis;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;

/** The one Redis. It can stop, freeze, fill up, evict, and come back empty or as a stale replica. */
final class FaultyRedis {
    static final String SEATS = RedisRosterStore.key(PaymentRoute.UPSTREAM);
    static final String RUNNING = RedisKeys.of(PaymentRoute.UPSTREAM, "once-running");
    static final String DUE = RedisKeys.of(PaymentRoute.UPSTREAM, "once-due");
    static final String PLACES = RedisKeys.of(PaymentRoute.UPSTREAM, "once-places");
    static final String RECORD_PREFIX = RedisKeys.of(PaymentRoute.UPSTREAM, "once:");

    private final FakeLoop world;
    private final boolean allowsInfo;
    private final List<Runnable> whileFrozen = new ArrayList<>();
    private InMemoryRedis server;
    private int run;
    private int outages;
    private int freezes;

    FaultyRedis(FakeLoop world, boolean allowsInfo) {
        this.world = world;
        this.allowsInfo = allowsInfo;
        server = new InMemoryRedis(empty(), "run0", allowsInfo);
    }

    InMemoryRedis server() {
        return server;
    }

    InMemoryKeyspace keyspace() {
        return server.keyspace();
    }

    InMemoryKeyspace empty() {
        return new InMemoryKeyspace(world::epochMillis);
    }

    boolean allowsInfo() {
        return allowsInfo;
    }

    boolean isUp() {
        return outages == 0;
    }

    boolean isAnswering() {
        return isUp() && freezes == 0;
    }

    /** Changes with every restart, which breaks all connections. */
    int run() {
        return run;
    }

    String epoch() {
        return keyspace().field(SEATS, "epoch");
    }

    /** Whether its roster began on an empty Redis, and not from one that a replica remembered. */
    boolean looksNew() {
        String roster = keyspace().field(SEATS, "roster");
        return !roster.isEmpty() && !new JsonObject(roster).getBoolean("informed");
    }

    boolean lists(ReplicaIdentity replica) {
        return keyspace().field(SEATS, "roster").contains('"' + replica.incarnation() + '"');
    }

    void receive(Runnable command) {
        if (freezes > 0) {
            whileFrozen.add(command);
        } else {
            command.run();
        }
    }

    void flush() {
        keyspace().names().forEach(keyspace()::delete);
    }

    /** Stops for a while, and comes back as another process that has {@code data}. */
    void restartWith(InMemoryKeyspace data, long downMillis) {
        run++;
        whileFrozen.clear();
        server = new InMemoryRedis(data, "run" + run, allowsInfo);
        outages++;
        world.schedule(downMillis, () -> outages--);
    }

    void freeze(long millis) {
        freezes++;
        world.schedule(millis, () -> {
            if (--freezes == 0) {
                whileFrozen.forEach(Runnable::run);
                whileFrozen.clear();
            }
        });
    }
}
