package dev.sluice.testing;

import dev.sluice.core.Coordinator;
import dev.sluice.core.Events;
import dev.sluice.redis.RedisLinks;
import dev.sluice.redis.client.LinkSettings;
import dev.sluice.redis.topology.RoutingRedisLink;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.redis.client.RedisOptions;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/** One replica's real links and coordinator, without Quarkus. It is connected when the constructor returns. */
public final class TestLinks implements RedisLinks, AutoCloseable {
    /** A deadline that a busy test machine keeps. */
    public static final LinkSettings PATIENT = new LinkSettings(2000, 0.5, 20, 500);

    private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(2));
    private final Coordinator coordinator = new Coordinator(vertx);
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final List<String> events = new CopyOnWriteArrayList<>();
    private final RoutingRedisLink state;
    private final RoutingRedisLink cache;

    public TestLinks(RedisServer redis) {
        this(redis, PATIENT);
    }

    public TestLinks(RedisServer redis, LinkSettings settings) {
        this(new RedisOptions().setConnectionString(redis.url()), settings);
    }

    public TestLinks(RedisOptions options, LinkSettings settings) {
        Events log = (kind, upstream, text) -> events.add(text);
        state = new RoutingRedisLink("state", true, coordinator, options, settings, log, meters);
        cache = new RoutingRedisLink("cache", false, coordinator, options, settings, log, meters);
        Await.result(Future.all(state.tried(), cache.tried()));
    }

    /** Runs {@code work} on the coordinator, and waits for its result. */
    public <T> T await(Supplier<Future<T>> work) {
        return Await.result(coordinator.submit(work));
    }

    /** Runs {@code work} on the coordinator. */
    public <T> T get(Supplier<T> work) {
        return await(() -> Future.succeededFuture(work.get()));
    }

    public Vertx vertx() {
        return vertx;
    }

    public Coordinator coordinator() {
        return coordinator;
    }

    public MeterRegistry meters() {
        return meters;
    }

    /** The text of every event of the links. */
    public List<String> events() {
        return events;
    }

    @Override
    public RoutingRedisLink state() {
        return state;
    }

    @Override
    public RoutingRedisLink cache() {
        return cache;
    }

    @Override
    public Future<Void> tried() {
        return coordinator.submit(state::tried);
    }

    @Override
    public void close() {
        await(() -> {
            state.close();
            cache.close();
            return Future.succeededFuture();
        });
        Await.result(vertx.close());
    }
}
