package dev.sluice.testing;

import dev.sluice.redis.Fleet;
import dev.sluice.redis.Keeper;
import dev.sluice.redis.Link;
import dev.sluice.redis.Script;
import io.vertx.core.Future;
import io.vertx.redis.client.Response;
import java.util.List;

/** A replica with an equal share among so many, whose Redis is always settled. */
public record FixedFleet(int replicas, Link link) implements Fleet {
    public FixedFleet(int replicas) {
        this(replicas, null);
    }

    @Override
    public String replicaId() {
        return "test";
    }

    @Override
    public boolean ready() {
        return true;
    }

    @Override
    public long share(String upstream, long total) {
        return total / replicas;
    }

    @Override
    public Future<Response> claim(String upstream, Script script, List<String> keys, List<?> arguments) {
        return link.eval(script, keys, arguments);
    }

    @Override
    public boolean cutOffWithin(String upstream, long millis) {
        return false;
    }

    @Override
    public void keep(Keeper keeper) {}

    @Override
    public Future<Void> leave() {
        return Future.succeededFuture();
    }
}
