package dev.sluice.idempotency.simulation;

import dev.sluice.core.Loop;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.InMemoryRedis;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Function;

/** One process's way to Redis, with the promises of {@link RedisLink} and no more. */
final class FaultyLink implements RedisLink {
    private static final long DEADLINE_MILLIS = 200;
    private static final long BREAKER_OPEN_MILLIS = 2000;

    private final FakeLoop world;
    private final Loop process;
    private final FaultyRedis redis;
    private final HostNetwork network;
    private final SplittableRandom random;
    private final Evaluator evaluator;
    private final List<Promise<?>> inFlight = new ArrayList<>();
    private long generation;
    private int run;
    private long lastArrival;
    private long lastReturn;
    private long openUntil;
    private int failures;

    /** Runs a script once it has reached the server. */
    @FunctionalInterface
    interface Evaluator {
        Future<Response> eval(InMemoryRedis server, LuaScript script, List<String> keys, List<?> arguments);
    }

    FaultyLink(PaymentWorld world, Loop process, HostNetwork network, Evaluator evaluator) {
        this.world = world.loop();
        this.redis = world.redis();
        this.random = world.random();
        this.process = process;
        this.network = network;
        this.evaluator = evaluator;
        run = redis.run();
    }

    @Override
    public Future<Response> send(Request request) {
        return transmit(server -> server.send(request));
    }

    @Override
    public Future<Response> eval(LuaScript script, List<String> keys, List<?> arguments) {
        return transmit(server -> evaluator.eval(server, script, keys, arguments));
    }

    @Override
    public boolean available() {
        return redis.isUp() && world.millis() >= openUntil;
    }

    @Override
    public long generation() {
        return generation;
    }

    @Override
    public long deadlineMillis() {
        return DEADLINE_MILLIS;
    }

    @Override
    public void subscribe(String channel, Consumer<String> listener) {
        throw new UnsupportedOperationException();
    }

    private Future<Response> transmit(Function<InMemoryRedis, Future<Response>> command) {
        if (run != redis.run()) {
            reconnect();
            return Future.failedFuture("the connection was reset");
        }
        if (!available()) {
            return Future.failedFuture(new RedisNotReady());
        }
        Promise<Response> result = Promise.promise();
        inFlight.add(result);
        Runnable cancelDeadline = process.schedule(DEADLINE_MILLIS, () -> missDeadline(result));
        int sentTo = run;
        lastArrival = Math.max(lastArrival, world.millis() + latency());
        world.schedule(
                lastArrival - world.millis(),
                () -> network.carry(() -> redis.receive(() -> {
                    if (redis.run() == sentTo) {
                        reply(command.apply(redis.server()), result, cancelDeadline);
                    }
                })));
        return result.future();
    }

    private void reply(Future<Response> outcome, Promise<Response> result, Runnable cancelDeadline) {
        if (network.repliesCut > 0 || (network.lossy > 0 && random.nextInt(12) == 0)) {
            return;
        }
        lastReturn = Math.max(lastReturn, world.millis() + latency());
        process.schedule(lastReturn - world.millis(), () -> {
            if (inFlight.remove(result)) {
                failures = 0;
                cancelDeadline.run();
                outcome.onComplete(result);
            }
        });
    }

    private void missDeadline(Promise<Response> result) {
        if (inFlight.contains(result)) {
            openUntil = ++failures > 3 && random.nextBoolean() ? world.millis() + BREAKER_OPEN_MILLIS : 0;
            reconnect();
        }
    }

    private void reconnect() {
        generation++;
        run = redis.run();
        lastArrival = 0;
        lastReturn = 0;
        inFlight.forEach(lost -> process.execute(() -> lost.fail("no reply")));
        inFlight.clear();
    }

    private long latency() {
        return 1L + random.nextInt(network.slow > 0 ? 110 : 3);
    }
}
