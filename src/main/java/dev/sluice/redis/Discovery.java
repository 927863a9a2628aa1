package dev.sluice.redis;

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
 * Asks the Sentinels, or some of a Cluster's nodes, where the primaries are. It believes the most common reply, because
 * one that is cut off from the rest goes on naming the old primary. It keeps asking while all is well, because an old
 * primary goes on taking writes.
 */
final class Discovery implements Line.Listener {
    private static final long POLL_MILLIS = 500;
    private static final int MOST_DISCOVERED = 5;

    private final Dialer dialer;
    private final boolean cluster;
    private final Consumer<Layout> onLayout;
    private final Consumer<String> onFailure;
    private final Set<URI> seeds = new LinkedHashSet<>();
    private final Map<URI, Line> guides = new LinkedHashMap<>();
    private List<Layout.Range> believed = List.of();
    private String lastError = "none has answered";
    private boolean asking;
    private boolean closed;

    Discovery(Dialer dialer, Consumer<Layout> onLayout, Consumer<String> onFailure) {
        this.dialer = dialer;
        this.cluster = dialer.options().getType() == RedisClientType.CLUSTER;
        this.onLayout = onLayout;
        this.onFailure = onFailure;
        // A Sentinel has no databases to select.
        dialer.seeds()
                .forEach(seed -> seeds.add(URI.create(seed.getScheme() + "://" + seed.getRawAuthority()
                        + (seed.getRawQuery() == null
                                ? ""
                                : "?" + seed.getRawQuery().replaceAll("(^|&)db=\\d+", "")))));
        consult(Set.of());
        dialer.loop().schedule(POLL_MILLIS, this::poll);
    }

    void ask() {
        if (asking || closed) {
            return;
        }
        asking = true;
        List<Future<Layout>> replies = new ArrayList<>();
        guides.forEach((server, line) -> {
            Connection connection = line.connection();
            if (connection != null) {
                replies.add(ask(server, connection).onFailure(failure -> lastError = Connection.describe(failure)));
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
    public void up(Connection connection) {
        ask();
    }

    @Override
    public void down(String reason) {
        lastError = reason;
    }

    void close() {
        closed = true;
        guides.values().forEach(Line::close);
    }

    private void poll() {
        if (!closed) {
            ask();
            dialer.loop().schedule(POLL_MILLIS, this::poll);
        }
    }

    private Future<Layout> ask(URI server, Connection connection) {
        if (cluster) {
            return connection
                    .send(Request.cmd(Command.CLUSTER).arg("SLOTS"))
                    .compose(slots -> slots.size() == 0
                            ? Future.failedFuture("the Cluster has no slots")
                            : Future.succeededFuture(Layout.ofCluster(slots, server, dialer)));
        }
        String name = dialer.options().getMasterName();
        return connection
                .send(Request.cmd(Command.SENTINEL)
                        .arg("GET-MASTER-ADDR-BY-NAME")
                        .arg(name))
                .compose(address -> address == null
                        ? Future.failedFuture("the Sentinels know no primary named " + name)
                        : Future.succeededFuture(Layout.of(dialer.server(
                                address.get(0).toString(), address.get(1).toInteger()))));
    }

    private void decide(List<Layout> replies) {
        Map<List<Layout.Range>, Long> votes =
                replies.stream().collect(Collectors.groupingBy(Layout::ranges, Collectors.counting()));
        Layout best = replies.stream()
                .max(Comparator.<Layout>comparingLong(reply -> votes.getOrDefault(reply.ranges(), 0L))
                        .thenComparing(reply -> reply.ranges().equals(believed)))
                .orElse(null);
        if (best != null) {
            consult(best.servers());
            if (!best.ranges().equals(believed)) {
                believed = best.ranges();
                onLayout.accept(best);
            }
        } else if (believed.isEmpty() && guides.values().stream().allMatch(Line::tried)) {
            onFailure.accept(lastError);
        }
    }

    private void consult(Set<URI> discovered) {
        Set<URI> wanted = new LinkedHashSet<>(seeds);
        discovered.stream().sorted().limit(MOST_DISCOVERED).forEach(wanted::add);
        guides.entrySet().removeIf(guide -> {
            boolean gone = !wanted.contains(guide.getKey());
            if (gone) {
                guide.getValue().close();
            }
            return gone;
        });
        wanted.forEach(server -> guides.computeIfAbsent(server, key -> new Line(dialer, key, Line::ping, this)));
    }
}
