package dev.sluice.redis;

import io.vertx.redis.client.Response;
import java.net.URI;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * Which primary holds which hash slots. Outside a Cluster, one holds them all.
 *
 * @param servers every server that was named, replicas included
 */
record Layout(List<Range> ranges, Set<URI> servers) {
    static final int SLOTS = 16_384;

    record Range(int first, int last, URI primary) {}

    static Layout of(URI primary) {
        return new Layout(List.of(new Range(0, SLOTS - 1, primary)), Set.of());
    }

    /** Reads the reply to {@code CLUSTER SLOTS}, in which a missing host means the server that was asked. */
    static Layout ofCluster(Response slots, URI asked, Dialer dialer) {
        List<Range> ranges = new ArrayList<>();
        Set<URI> servers = new LinkedHashSet<>();
        for (Response range : slots) {
            for (int i = 2; i < range.size(); i++) {
                String host = Objects.toString(range.get(i).get(0), "");
                URI server = dialer.server(
                        host.isEmpty() ? asked.getHost() : host,
                        range.get(i).get(1).toInteger());
                servers.add(server);
                if (i == 2) {
                    ranges.add(new Range(range.get(0).toInteger(), range.get(1).toInteger(), server));
                }
            }
        }
        ranges.sort(Comparator.comparingInt(Range::first));
        return new Layout(ranges, servers);
    }
}
