package dev.sluice.redis.topology;

import dev.sluice.core.Coordinator;
import dev.sluice.core.Events;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.redis.RedisServerInfo;
import dev.sluice.redis.client.LinkMonitor;
import dev.sluice.redis.client.LinkSettings;
import dev.sluice.redis.client.PipelinedConnection;
import dev.sluice.redis.client.RedisConnector;
import dev.sluice.redis.client.RedisPrimary;
import dev.sluice.status.RedisStatus;
import dev.sluice.transport.netty.RedisInternals;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.RedisClientType;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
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
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Sends each command to the primary that holds its key. While a Cluster moves a slot, it follows {@code MOVED} and
 * {@code ASK} and repeats after {@code TRYAGAIN}. That is safe, since each of those replies says that nothing ran.
 */
public final class RoutingRedisLink implements RedisLink {
    private static final long RETRY_MILLIS = 10;
    private static final int ANY_SLOT = -1;
    private static final long RESHARDING_MILLIS = 5000;

    /**
     * One command, in the forms that a redirect may need.
     *
     * @param whole the command as one request, since {@code ASKING} covers only the next
     * @param retryUntil when to stop following redirects
     */
    private record RoutedCommand(
            int slot, Function<PipelinedConnection, Future<Response>> send, Supplier<Request> whole, long retryUntil) {}

    private final RedisConnector connector;
    private final LinkMonitor monitor;
    private final MessageBus messages;
    private final Promise<Void> tried = Promise.promise();
    private final TreeMap<Integer, SlotLayout.SlotRange> ranges = new TreeMap<>();
    /** Nodes that a redirect has named, but that own no slot in the accepted layout. */
    private final Map<URI, RedisPrimary> importing = new HashMap<>();

    private volatile Map<URI, RedisPrimary> primaries = Map.of();
    private final AtomicLong generation = new AtomicLong();
    private long reshardingUntil = Long.MIN_VALUE;
    private @Nullable PrimaryDiscovery discovery;
    private @Nullable String discoveryError;
    private @Nullable URI subscribedTo;

    /**
     * Begins to connect.
     *
     * @param name {@code state} or {@code cache}
     * @param holdsRecords whether payment records depend on this Redis, so that its durability matters
     */
    public RoutingRedisLink(
            String name,
            boolean holdsRecords,
            Coordinator coordinator,
            RedisOptions options,
            LinkSettings settings,
            Events events,
            MeterRegistry meters) {
        this.connector = new RedisConnector(coordinator.context().owner(), coordinator, options, settings);
        this.monitor = new LinkMonitor(name, holdsRecords, coordinator, events, meters, () -> primaries.values());
        this.messages = new MessageBus(this, connector, monitor.denials());
        coordinator.execute(this::start);
    }

    @Override
    public Future<Response> send(Request request) {
        List<byte[]> keys = cluster() ? RedisInternals.keys(request) : List.of();
        int slot = keys.isEmpty() ? ANY_SLOT : RedisInternals.hashSlot(keys.get(0));
        return route(new RoutedCommand(slot, connection -> connection.send(request), () -> request, retryUntil()));
    }

    @Override
    public Future<Response> eval(LuaScript script, List<String> keys, List<?> arguments) {
        int slot = cluster() && !keys.isEmpty() ? RedisInternals.hashSlot(keys.get(0)) : ANY_SLOT;
        return route(new RoutedCommand(
                slot,
                connection -> connection.eval(script, keys, arguments),
                () -> PipelinedConnection.script(Command.EVAL, script.source(), keys, arguments),
                retryUntil()));
    }

    @Override
    public boolean available() {
        RedisPrimary primary = anyPrimary();
        return primary != null && primary.available();
    }

    @Override
    public long generation() {
        return generation.get();
    }

    @Override
    public boolean isResharding() {
        return connector.loop().millis() < reshardingUntil;
    }

    @Override
    public long deadlineMillis() {
        return connector.settings().deadlineMillis();
    }

    @Override
    public @Nullable RedisServerInfo info() {
        return monitor.fullest();
    }

    @Override
    public void subscribe(String channel, Consumer<String> listener) {
        messages.subscribe(channel, listener);
    }

    @Override
    public Future<Void> publish(String channel, String message) {
        return messages.publish(channel, message);
    }

    @Override
    public boolean channelsReachAll() {
        return messages.channelsReachAll();
    }

    /** A sharding proxy seldom has {@code INFO}. */
    @Override
    public boolean allowsMixedHashTags() {
        return !cluster() && info() != null;
    }

    /** Completes once the first attempt to reach every primary has ended. */
    public Future<Void> tried() {
        return tried.future();
    }

    /** On the coordinator. */
    public RedisStatus status() {
        return monitor.status(connector.options().getType().name().toLowerCase(Locale.ROOT), discoveryError);
    }

    /** On the coordinator. */
    public void close() {
        if (discovery != null) {
            discovery.close();
        }
        messages.close();
        closeImporting();
        primaries.values().forEach(RedisPrimary::close);
    }

    private void start() {
        if (connector.options().getType() == RedisClientType.STANDALONE) {
            adopt(SlotLayout.of(connector.seeds().get(0)));
        } else {
            discovery = new PrimaryDiscovery(connector, this::adopt, this::notFound);
        }
    }

    private boolean cluster() {
        return connector.options().getType() == RedisClientType.CLUSTER;
    }

    private long retryUntil() {
        return connector.loop().millis() + deadlineMillis();
    }

    private Future<Response> route(RoutedCommand command) {
        RedisPrimary primary = command.slot() == ANY_SLOT ? anyPrimary() : owner(command.slot());
        if (primary == null) {
            monitor.skipped();
            return Future.failedFuture(new RedisNotReady());
        }
        // A node that has just been given its first slot is still being connected to.
        if (!primary.tried() && isResharding()) {
            return retry(command);
        }
        return primary.run(command.send()).recover(failure -> follow(command, primary, failure));
    }

    private Future<Response> follow(RoutedCommand command, RedisPrimary from, Throwable failure) {
        if (cluster() && isMoving(failure)) {
            noteResharding();
        }
        ClusterRedirect redirect = ClusterRedirect.of(failure);
        if (redirect == null) {
            return isMoving(failure) ? retry(command) : Future.failedFuture(failure);
        }
        if (!cluster()) {
            monitor.warn("This Redis is a Cluster. Set its client type, as in QUARKUS_REDIS_CLIENT_TYPE=cluster.");
            return Future.failedFuture(new RedisNotReady());
        }
        if (!redirect.asking() && discovery != null) {
            discovery.ask();
        }
        RedisPrimary target =
                node(connector.server(redirect.host().isEmpty() ? from.host() : redirect.host(), redirect.port()));
        return target.run(
                        redirect.asking()
                                ? connection ->
                                        connection.sendAsking(command.whole().get())
                                : command.send())
                .recover(again -> again instanceof RedisNotReady || isMoving(again)
                        ? retry(command)
                        : Future.failedFuture(again));
    }

    private void noteResharding() {
        reshardingUntil = connector.loop().millis() + RESHARDING_MILLIS;
    }

    private static boolean isMoving(Throwable failure) {
        return PipelinedConnection.isError(failure, "TRYAGAIN") || ClusterRedirect.of(failure) != null;
    }

    private Future<Response> retry(RoutedCommand command) {
        if (connector.loop().millis() + RETRY_MILLIS > command.retryUntil()) {
            return Future.failedFuture(new RedisNotReady());
        }
        return Future.future(result ->
                connector.loop().schedule(RETRY_MILLIS, () -> route(command).onComplete(result)));
    }

    private RedisPrimary node(URI server) {
        RedisPrimary known = primaries.get(server);
        return known != null ? known : importing.computeIfAbsent(server, this::connect);
    }

    private RedisPrimary connect(URI server) {
        return new RedisPrimary(connector, server, monitor, this::changed);
    }

    private void closeImporting() {
        importing.values().forEach(RedisPrimary::close);
        importing.clear();
    }

    private @Nullable RedisPrimary owner(int slot) {
        Map.Entry<Integer, SlotLayout.SlotRange> range = ranges.floorEntry(slot);
        return range == null || range.getValue().last() < slot
                ? null
                : primaries.get(range.getValue().primary());
    }

    /** One that is available, if any is. */
    private @Nullable RedisPrimary anyPrimary() {
        RedisPrimary any = null;
        for (RedisPrimary primary : primaries.values()) {
            if (primary.available()) {
                return primary;
            }
            any = primary;
        }
        return any;
    }

    private void adopt(SlotLayout layout) {
        // In a failover the old primary is gone. In a resharding it still answers.
        if (cluster() && !primaries.isEmpty() && primaries.values().stream().allMatch(RedisPrimary::available)) {
            noteResharding();
        }
        Map<URI, RedisPrimary> old = new HashMap<>(primaries);
        old.putAll(importing);
        importing.clear();
        Map<URI, RedisPrimary> next = new LinkedHashMap<>();
        ranges.clear();
        for (SlotLayout.SlotRange range : layout.ranges()) {
            ranges.put(range.first(), range);
            next.computeIfAbsent(
                    range.primary(),
                    server -> Objects.requireNonNullElseGet(old.remove(server), () -> connect(server)));
        }
        if (!primaries.isEmpty() && !primaries.keySet().equals(next.keySet())) {
            monitor.changed(
                    "moved",
                    "has moved to "
                            + next.values().stream().map(RedisPrimary::address).collect(Collectors.joining(", "))
                            + ".");
        }
        primaries = next;
        changed();
        old.values().forEach(this::retire);
    }

    // A node that has given away its last slot may still owe replies, and closing now would leave their commands in
    // doubt.
    private void retire(RedisPrimary former) {
        if (isResharding() && former.available()) {
            connector.loop().schedule(deadlineMillis(), former::close);
        } else {
            former.close();
        }
    }

    private void changed() {
        generation.incrementAndGet();
        RedisPrimary current = primaries.get(subscribedTo);
        if (current == null || !current.reachable()) {
            subscribedTo = primaries.entrySet().stream()
                    .filter(entry -> entry.getValue().reachable())
                    .map(Map.Entry::getKey)
                    .findFirst()
                    .orElse(null);
            messages.follow(subscribedTo);
        }
        if (discovery != null) {
            connector.loop().execute(discovery::ask);
        }
        if (primaries.values().stream().allMatch(RedisPrimary::tried)) {
            tried.tryComplete();
        }
    }

    private void notFound(String reason) {
        if (discoveryError == null) {
            monitor.changed("disconnected", "cannot be found: " + reason);
        }
        discoveryError = reason;
        tried.tryComplete();
    }
}
