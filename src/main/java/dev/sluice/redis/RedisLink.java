package dev.sluice.redis;

import dev.sluice.call.Coordinator;
import dev.sluice.call.Events;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import io.vertx.redis.client.RedisClientType;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.impl.RequestImpl;
import io.vertx.redis.client.impl.ZModem;
import java.net.URI;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Sends each command to the primary that holds its key. A redirect is not followed: it fails and renews the layout. */
public final class RedisLink implements Link {
    private final Dialer dialer;
    private final LinkMonitor monitor;
    private final Subscriptions subscriptions;
    private final Promise<Void> tried = Promise.promise();
    private final TreeMap<Integer, Layout.Range> ranges = new TreeMap<>();
    private volatile Map<URI, Primary> primaries = Map.of();
    private final AtomicLong generation = new AtomicLong();
    private @Nullable Discovery discovery;
    private @Nullable String undiscovered;
    private @Nullable URI listenedTo;

    /** Begins to connect. {@code name} is {@code state} or {@code cache}. */
    public RedisLink(
            String name,
            Coordinator coordinator,
            RedisOptions options,
            LinkSettings settings,
            Events events,
            MeterRegistry meters) {
        this.dialer = new Dialer(coordinator.context().owner(), coordinator, options, settings);
        this.monitor = new LinkMonitor(name, events, meters, () -> primaries.values());
        this.subscriptions = new Subscriptions(dialer);
        coordinator.execute(this::start);
    }

    @Override
    public Future<Response> send(Request request) {
        List<byte[]> keys = primaries.size() > 1 ? ((RequestImpl) request).keys() : List.of();
        return run(
                keys.isEmpty() ? anyPrimary() : holder(ZModem.generate(keys.get(0))),
                connection -> connection.send(request));
    }

    @Override
    public Future<Response> eval(Script script, List<String> keys, List<?> arguments) {
        Primary primary = primaries.size() > 1 && !keys.isEmpty() ? holder(ZModem.generate(keys.get(0))) : anyPrimary();
        return run(primary, connection -> connection.eval(script, keys, arguments));
    }

    @Override
    public boolean available() {
        Primary primary = anyPrimary();
        return primary != null && primary.available();
    }

    @Override
    public long generation() {
        return generation.get();
    }

    @Override
    public long deadlineMillis() {
        return dialer.settings().deadlineMillis();
    }

    @Override
    public @Nullable ServerInfo info() {
        return monitor.fullest();
    }

    @Override
    public void subscribe(String channel, Consumer<String> listener) {
        subscriptions.add(channel, listener);
    }

    /** Completes once the first attempt to reach every primary has ended. */
    public Future<Void> tried() {
        return tried.future();
    }

    /** On the coordinator. */
    public JsonObject report() {
        JsonObject report = monitor.report()
                .put("topology", dialer.options().getType().name().toLowerCase(Locale.ROOT));
        return primaries.isEmpty() ? report.put("error", undiscovered) : report;
    }

    /** On the coordinator. */
    public void close() {
        if (discovery != null) {
            discovery.close();
        }
        subscriptions.follow(null);
        primaries.values().forEach(Primary::close);
    }

    private void start() {
        if (dialer.options().getType() == RedisClientType.STANDALONE) {
            adopt(Layout.of(dialer.seeds().get(0)));
        } else {
            discovery = new Discovery(dialer, this::adopt, this::notFound);
        }
    }

    private Future<Response> run(@Nullable Primary primary, Function<Connection, Future<Response>> command) {
        if (primary == null) {
            monitor.skipped();
            return Future.failedFuture(new Unsettled());
        }
        return primary.run(command).recover(failure -> {
            if (Connection.isError(failure, "MOVED") || Connection.isError(failure, "ASK")) {
                if (discovery == null) {
                    monitor.warn(
                            "This Redis is a Cluster. Set its client type, as in QUARKUS_REDIS_CLIENT_TYPE=cluster.");
                }
                changed();
                return Future.failedFuture(new Unsettled());
            }
            return Future.failedFuture(failure);
        });
    }

    private @Nullable Primary holder(int slot) {
        Map.Entry<Integer, Layout.Range> range = ranges.floorEntry(slot);
        return range == null || range.getValue().last() < slot
                ? null
                : primaries.get(range.getValue().primary());
    }

    /** One that is available, if any is. */
    private @Nullable Primary anyPrimary() {
        Primary any = null;
        for (Primary primary : primaries.values()) {
            if (primary.available()) {
                return primary;
            }
            any = primary;
        }
        return any;
    }

    private void adopt(Layout layout) {
        Map<URI, Primary> old = new HashMap<>(primaries);
        Map<URI, Primary> next = new LinkedHashMap<>();
        ranges.clear();
        for (Layout.Range range : layout.ranges()) {
            ranges.put(range.first(), range);
            next.computeIfAbsent(
                    range.primary(),
                    server -> Objects.requireNonNullElseGet(
                            old.remove(server), () -> new Primary(dialer, server, monitor, this::changed)));
        }
        if (!primaries.isEmpty()) {
            monitor.changed(
                    "moved",
                    "has moved to "
                            + next.values().stream().map(Primary::address).collect(Collectors.joining(", ")) + ".");
        }
        primaries = next;
        changed();
        old.values().forEach(Primary::close);
    }

    private void changed() {
        generation.incrementAndGet();
        Primary current = primaries.get(listenedTo);
        if (current == null || !current.reachable()) {
            listenedTo = primaries.entrySet().stream()
                    .filter(entry -> entry.getValue().reachable())
                    .map(Map.Entry::getKey)
                    .findFirst()
                    .orElse(null);
            subscriptions.follow(listenedTo);
        }
        if (discovery != null) {
            dialer.loop().execute(discovery::ask);
        }
        if (primaries.values().stream().allMatch(Primary::tried)) {
            tried.tryComplete();
        }
    }

    private void notFound(String reason) {
        if (undiscovered == null) {
            monitor.changed("disconnected", "cannot be found: " + reason);
        }
        undiscovered = reason;
        tried.tryComplete();
    }
}
