package dev.sluice.redis.topology;

import dev.sluice.redis.client.PipelinedConnection;
import dev.sluice.redis.client.ReconnectingConnection;
import dev.sluice.redis.client.RedisConnector;
import io.vertx.core.Future;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.RedisClientType;
import io.vertx.redis.client.Request;
import java.net.URI;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Asks the Sentinels, or some of a Cluster's nodes, where the primaries are. It accepts the most common reply, because
 * a server that is cut off from the rest goes on naming the old primary. It polls even while commands succeed, because
 * an old primary goes on taking writes.
 */
final class PrimaryDiscovery implements ReconnectingConnection.ConnectionListener {
    private static final long POLL_MILLIS = 500;
    private static final int MAX_DISCOVERED = 5;

    private final RedisConnector connector;
    private final boolean cluster;
    private final Consumer<SlotLayout> onLayout;
    private final Consumer<String> onFailure;
    private final Set<URI> seeds = new LinkedHashSet<>();
    private final Map<URI, ReconnectingConnection> sources = new LinkedHashMap<>();
    private List<SlotLayout.SlotRange> accepted = List.of();
    private String lastError = "none has answered";
    private boolean asking;
    private boolean closed;

    PrimaryDiscovery(RedisConnector connector, Consumer<SlotLayout> onLayout, Consumer<String> onFailure) {
        this.connector = connector;
        this.cluster = connector.options().getType() == RedisClientType.CLUSTER;
        this.onLayout = onLayout;
        this.onFailure = onFailure;
        // A Sentinel has no databases to select.
        connector
                .seeds()
                .forEach(seed -> seeds.add(URI.create(seed.getScheme() + "://" + seed.getRawAuthority()
                        + (seed.getRawQuery() == null
                                ? ""
                                : "?" + seed.getRawQuery().replaceAll("(^|&)db=\\d+", "")))));
        connectTo(Set.of());
        connector.loop().schedule(POLL_MILLIS, this::poll);
    }

    void ask() {
        if (asking || closed) {
            return;
        }
        asking = true;
        List<Future<SlotLayout>> replies = new ArrayList<>();
        sources.forEach((server, source) -> {
            PipelinedConnection connection = source.connection();
            if (connection != null) {
                replies.add(ask(server, connection)
                        .onFailure(failure -> lastError = PipelinedConnection.describe(failure)));
            }
        });
        Future.join(replies).onComplete(ignored -> {
            asking = false;
            if (!closed) {
                decide(replies.stream()
                        .filter(Future::succeeded)
                        .map(Future::result)
                        .toList());
            }
        });
    }

    @Override
    public void up(PipelinedConnection connection) {
        ask();
    }

    @Override
    public void down(String reason) {
        lastError = reason;
    }

    void close() {
        closed = true;
        sources.values().forEach(ReconnectingConnection::close);
    }

    private void poll() {
        if (!closed) {
            ask();
            connector.loop().schedule(POLL_MILLIS, this::poll);
        }
    }

    private Future<SlotLayout> ask(URI server, PipelinedConnection connection) {
        if (cluster) {
            return connection
                    .send(Request.cmd(Command.CLUSTER).arg("SLOTS"))
                    .compose(slots -> slots.size() == 0
                            ? Future.failedFuture("the Cluster has no slots")
                            : Future.succeededFuture(SlotLayout.ofCluster(slots, server, connector)));
        }
        String name = connector.options().getMasterName();
        return connection
                .send(Request.cmd(Command.SENTINEL)
                        .arg("GET-MASTER-ADDR-BY-NAME")
                        .arg(name))
                .compose(address -> address == null
                        ? Future.failedFuture("the Sentinels know no primary named " + name)
                        : Future.succeededFuture(SlotLayout.of(connector.server(
                                address.get(0).toString(), address.get(1).toInteger()))));
    }

    private void decide(List<SlotLayout> replies) {
        Map<List<SlotLayout.SlotRange>, Long> votes =
                replies.stream().collect(Collectors.groupingBy(SlotLayout::ranges, Collectors.counting()));
        SlotLayout best = replies.stream()
                .max(Comparator.<SlotLayout>comparingLong(reply -> votes.getOrDefault(reply.ranges(), 0L))
                        .thenComparing(reply -> reply.ranges().equals(accepted)))
                .orElse(null);
        if (best != null) {
            connectTo(best.servers());
            if (!best.ranges().equals(accepted)) {
                accepted = best.ranges();
                onLayout.accept(best);
            }
        } else if (accepted.isEmpty() && sources.values().stream().allMatch(ReconnectingConnection::tried)) {
            onFailure.accept(lastError);
        }
    }

    private void connectTo(Set<URI> discovered) {
        Set<URI> wanted = new LinkedHashSet<>(seeds);
        discovered.stream().sorted().limit(MAX_DISCOVERED).forEach(wanted::add);
        sources.entrySet().removeIf(source -> {
            boolean gone = !wanted.contains(source.getKey());
            if (gone) {
                source.getValue().close();
            }
            return gone;
        });
        wanted.forEach(server -> sources.computeIfAbsent(
                server, key -> new ReconnectingConnection(connector, key, ReconnectingConnection::ping, this)));
    }
}
