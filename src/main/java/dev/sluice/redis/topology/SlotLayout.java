package dev.sluice.redis.topology;

import dev.sluice.redis.client.RedisConnector;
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
record SlotLayout(List<SlotRange> ranges, Set<URI> servers) {
    static final int SLOTS = 16_384;

    record SlotRange(int first, int last, URI primary) {}

    static SlotLayout of(URI primary) {
        return new SlotLayout(List.of(new SlotRange(0, SLOTS - 1, primary)), Set.of());
    }

    /** Reads the reply to {@code CLUSTER SLOTS}, in which a missing host means the server that was asked. */
    static SlotLayout ofCluster(Response slots, URI asked, RedisConnector connector) {
        List<SlotRange> ranges = new ArrayList<>();
        Set<URI> servers = new LinkedHashSet<>();
        for (Response range : slots) {
            for (int i = 2; i < range.size(); i++) {
                String host = Objects.toString(range.get(i).get(0), "");
                URI server = connector.server(
                        host.isEmpty() ? asked.getHost() : host,
                        range.get(i).get(1).toInteger());
                servers.add(server);
                if (i == 2) {
                    ranges.add(
                            new SlotRange(range.get(0).toInteger(), range.get(1).toInteger(), server));
                }
            }
        }
        ranges.sort(Comparator.comparingInt(SlotRange::first));
        return new SlotLayout(ranges, servers);
    }
}
