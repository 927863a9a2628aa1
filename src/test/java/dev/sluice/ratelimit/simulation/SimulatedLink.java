package dev.sluice.ratelimit.simulation;

import dev.sluice.cluster.roster.RosterStore;
import dev.sluice.core.Loop;
import dev.sluice.ratelimit.ledger.SlotLedger;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.testing.FakeLoop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/**
 * One replica's way to Redis, with the promises of {@code RedisLink} and no more: a command that has missed its deadline may
 * still run, much later, and a failure may keep the breaker open after Redis is back.
 */
final class SimulatedLink implements RosterStore, SlotLedger {
    private static final long DEADLINE = 200;
    private static final long OPEN_FOR = 2000;

    /** The network between one host and Redis. It outlives a process. */
    static final class Wire {
        private final List<Runnable> held = new ArrayList<>();
        int requestsCut;
        int repliesCut;
        int slow;

        void mend(boolean requests, boolean replies) {
            requestsCut -= requests ? 1 : 0;
            repliesCut -= replies ? 1 : 0;
            if (requestsCut == 0) {
                held.forEach(Runnable::run);
                held.clear();
            }
        }
    }

    private final FakeLoop world;
    private final Loop process;
    private final SimulatedRedis redis;
    private final Wire wire;
    private final SplittableRandom random;
    private final List<Promise<?>> inFlight = new ArrayList<>();
    private long generation;
    private int run;
    private long lastArrival;
    private long lastReturn;
    private long openUntil;
    private int failures;

    SimulatedLink(FakeLoop world, Loop process, SimulatedRedis redis, Wire wire, SplittableRandom random) {
        this.world = world;
        this.process = process;
        this.redis = redis;
        this.wire = wire;
        this.random = random;
        run = redis.run();
    }

    @Override
    public Future<RosterStore.Reply> beat(Beat beat) {
        return send(() -> redis.beat(beat));
    }

    @Override
    public Future<SlotLedger.Reply> grant(SlotLedger.Request request) {
        return send(() -> redis.grant(request));
    }

    @Override
    public Future<Void> merge(String epoch, List<History> histories) {
        return send(() -> redis.merge(epoch, histories));
    }

    @Override
    public boolean hasRoomFor(String key) {
        return true;
    }

    @Override
    public long generation() {
        return generation;
    }

    private <T> Future<T> send(Supplier<Future<T>> command) {
        if (run != redis.run()) {
            reconnect();
            return Future.failedFuture("the connection was reset");
        }
        if (!redis.up() || world.millis() < openUntil) {
            return Future.failedFuture(new RedisNotReady());
        }
        Promise<T> result = Promise.promise();
        inFlight.add(result);
        Runnable cancel = process.schedule(DEADLINE, () -> {
            if (inFlight.contains(result)) {
                openUntil = ++failures > 3 && random.nextBoolean() ? world.millis() + OPEN_FOR : 0;
                reconnect();
            }
        });
        int sentTo = run;
        Runnable arrive = () -> redis.receive(() -> {
            if (redis.run() == sentTo) {
                answer(command.get(), result, cancel);
            }
        });
        lastArrival = Math.max(lastArrival, world.millis() + latency());
        world.schedule(lastArrival - world.millis(), () -> {
            if (wire.requestsCut == 0) {
                arrive.run();
            } else if (wire.held.size() < 4) {
                wire.held.add(arrive);
            }
        });
        return result.future();
    }

    private <T> void answer(Future<T> outcome, Promise<T> result, Runnable cancelDeadline) {
        if (wire.repliesCut == 0) {
            lastReturn = Math.max(lastReturn, world.millis() + latency());
            process.schedule(lastReturn - world.millis(), () -> {
                if (inFlight.remove(result)) {
                    failures = 0;
                    cancelDeadline.run();
                    outcome.onComplete(result);
                }
            });
        }
    }

    private void reconnect() {
        generation++;
        run = redis.run();
        lastArrival = 0;
        lastReturn = 0;
        List<Promise<?>> lost = List.copyOf(inFlight);
        inFlight.clear();
        lost.forEach(promise -> process.execute(() -> promise.fail("no reply")));
    }

    private long latency() {
        return 1L + random.nextInt(wire.slow > 0 ? 130 : 3);
    }
}
