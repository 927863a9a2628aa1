package dev.sluice.idempotency.simulation;

import dev.sluice.testing.InMemoryKeyspace;
import dev.sluice.testing.InMemoryRedis;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Everything that a storm may do to the replicas, their network, Redis and PostgreSQL. Each fault ends by itself. */
final class PaymentFaults {
    private static final long LONGEST_MILLIS = 14_000;

    enum Fault {
        CRASH,
        FREEZE,
        STOP,
        ROLLOUT,
        JOIN,
        CUT_REQUESTS,
        CUT_REPLIES,
        LOST_REPLIES,
        SLOW_NETWORK,
        FLUSH,
        REDIS_RESTART,
        STALE_FAILOVER,
        REDIS_FREEZE,
        EVICTION,
        LASTING_EVICTION,
        FULL_REDIS,
        POSTGRES_TROUBLE
    }

    private final PaymentWorld world;
    private final SplittableRandom random;
    private final FaultyRedis redis;
    private final Deployment deployment;

    PaymentFaults(PaymentWorld world, Deployment deployment) {
        this.world = world;
        this.deployment = deployment;
        random = world.random();
        redis = world.redis();
    }

    void strike(Fault fault) {
        switch (fault) {
            case CRASH -> crash();
            case FREEZE -> freeze();
            case STOP -> stop();
            case ROLLOUT -> rollOut();
            case JOIN -> join();
            case CUT_REQUESTS -> cutRequests();
            case CUT_REPLIES -> cutReplies();
            case LOST_REPLIES -> loseSomeReplies();
            case SLOW_NETWORK -> slowDown();
            case FLUSH -> flush();
            case REDIS_RESTART -> restartRedis();
            case STALE_FAILOVER -> failOver();
            case REDIS_FREEZE -> freezeRedis();
            case EVICTION -> evict();
            case LASTING_EVICTION -> keepEvicting();
            case FULL_REDIS -> fillRedis();
            case POSTGRES_TROUBLE -> troublePostgres();
        }
    }

    Deployment deployment() {
        return deployment;
    }

    boolean canStrike(Fault fault) {
        return fault != Fault.POSTGRES_TROUBLE
                || deployment == Deployment.POSTGRES
                || deployment == Deployment.SWITCH_TO_POSTGRES;
    }

    void start(int host) {
        world.start(
                host,
                switch (deployment) {
                    case REDIS -> PaymentReplica.Setup.REDIS;
                    case MIXED_RELEASES ->
                        !world.isCalm() && random.nextBoolean()
                                ? PaymentReplica.Setup.RELEASED
                                : PaymentReplica.Setup.REDIS;
                    case POSTGRES -> PaymentReplica.Setup.POSTGRES;
                    case SWITCH_TO_POSTGRES ->
                        world.loop().millis() == 0 ? PaymentReplica.Setup.REDIS : PaymentReplica.Setup.POSTGRES;
                });
    }

    private void crash() {
        onReplica("crashes", (host, replica) -> {
            replica.process().kill();
            later(() -> start(host));
        });
    }

    private void freeze() {
        onReplica("freezes", (host, replica) -> {
            replica.process().freeze();
            later(replica.process()::thaw);
        });
    }

    private void stop() {
        onReplica("is told to stop", (host, replica) -> {
            replica.drain();
            later(() -> start(host));
        });
    }

    private void rollOut() {
        world.note("a rollout begins");
        for (int host = 0; host < PaymentWorld.HOSTS; host++) {
            int replaced = host;
            PaymentReplica old = world.replica(host);
            if (old != null) {
                world.loop().schedule(1500L * host, old::drain);
                world.loop().schedule(1500L * host + 700, () -> start(replaced));
            }
        }
    }

    private void join() {
        start(random.nextInt(PaymentWorld.HOSTS));
    }

    private void cutRequests() {
        onNetwork("cannot send", network -> {
            network.cutRequests();
            later(network::mendRequests);
        });
    }

    private void cutReplies() {
        onNetwork("gets no replies", network -> {
            network.repliesCut++;
            later(() -> network.repliesCut--);
        });
    }

    private void loseSomeReplies() {
        onNetwork("loses some replies", network -> {
            network.lossy++;
            later(() -> network.lossy--);
        });
    }

    private void slowDown() {
        onNetwork("is slow", network -> {
            network.slow++;
            later(() -> network.slow--);
        });
    }

    private void flush() {
        world.note("Redis is flushed");
        world.knowledge().loseRedis();
        redis.flush();
    }

    private void restartRedis() {
        boolean persistent = random.nextBoolean();
        world.note("Redis restarts " + (persistent ? "whole" : "empty"));
        world.knowledge().loseRedis();
        redis.restartWith(persistent ? redis.keyspace() : redis.empty(), duration());
    }

    private void failOver() {
        world.note("replication stops");
        InMemoryKeyspace stale = redis.keyspace().copy();
        world.loop().schedule(random.nextLong(4000), () -> {
            world.note("the stale replica takes over");
            world.knowledge().loseRedis();
            redis.restartWith(stale, random.nextLong(1500));
        });
    }

    private void freezeRedis() {
        world.note("Redis freezes");
        redis.freeze(duration());
    }

    private void evict() {
        int oneIn = 2 + random.nextInt(6);
        List<String> evicted = redis.keyspace().names().stream()
                .filter(name -> random.nextInt(oneIn) == 0)
                .toList();
        world.note("Redis evicts "
                + evicted.stream()
                        .map(name -> name.substring(name.indexOf('}') + 2))
                        .toList());
        if (evicted.stream()
                .anyMatch(
                        name -> redis.allowsInfo() || name.equals(FaultyRedis.SEATS) || name.endsWith("once-index"))) {
            world.knowledge().loseRedis();
        } else {
            world.knowledge().loseUnnoticed(evicted);
        }
        evicted.forEach(redis.server()::evict);
    }

    /** Long enough to strike the write-back that the first eviction causes. */
    private void keepEvicting() {
        world.note("Redis is short of memory");
        InMemoryRedis server = redis.server();
        server.beforeEachScript(() -> {
            if (random.nextInt(3) == 0) {
                evict();
            }
        });
        world.loop().schedule(random.nextLong(1500), () -> server.beforeEachScript(() -> {}));
    }

    private void fillRedis() {
        world.note("Redis is full");
        InMemoryRedis server = redis.server();
        server.setFull(true);
        later(() -> server.setFull(false));
    }

    private void troublePostgres() {
        long millis = duration();
        switch (random.nextInt(3)) {
            case 0 -> {
                world.note("PostgreSQL restarts in " + millis + " ms");
                world.orders().forEach(Order::exposeToLoss);
                world.postgres().restart(millis);
            }
            case 1 -> {
                world.note("PostgreSQL freezes for " + millis + " ms");
                world.postgres().freeze(millis);
            }
            default -> {
                world.note("PostgreSQL loses replies for " + millis + " ms");
                world.postgres().loseReplies(millis);
            }
        }
    }

    private void onReplica(String what, BiConsumer<Integer, PaymentReplica> fault) {
        int host = anyHostInUse();
        PaymentReplica replica = world.replica(host);
        if (!replica.process().dead()) {
            world.note(replica + " " + what);
            fault.accept(host, replica);
        }
    }

    private void onNetwork(String what, Consumer<HostNetwork> fault) {
        int host = anyHostInUse();
        world.note("r" + host + " " + what);
        fault.accept(world.network(host));
    }

    private int anyHostInUse() {
        int[] used = IntStream.range(0, PaymentWorld.HOSTS)
                .filter(host -> world.replica(host) != null)
                .toArray();
        return used[random.nextInt(used.length)];
    }

    private void later(Runnable end) {
        long millis = duration();
        world.note("  for " + millis + " ms");
        world.loop().schedule(millis, end);
    }

    private long duration() {
        return random.nextLong(random.nextBoolean() ? 1500 : LONGEST_MILLIS);
    }
}
