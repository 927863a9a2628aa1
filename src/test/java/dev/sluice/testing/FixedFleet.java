package dev.sluice.testing;

import dev.sluice.cluster.Fleet;
import dev.sluice.cluster.StateRestorer;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.ResponseType;
import java.util.List;

/** A replica with an equal share among so many, whose Redis is always settled. */
public record FixedFleet(int replicas, RedisLink link) implements Fleet {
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
    public Future<Response> claim(String upstream, LuaScript script, List<String> keys, List<?> arguments) {
        return link.eval(script, keys, arguments)
                .compose(reply ->
                        reply.type() == ResponseType.SIMPLE && reply.toString().equals("UNSETTLED")
                                ? Future.failedFuture(new RedisNotReady())
                                : Future.succeededFuture(reply));
    }

    @Override
    public boolean cutOffWithin(String upstream, long millis) {
        return false;
    }

    @Override
    public boolean hasReleasedReplica(String upstream) {
        return false;
    }

    @Override
    public boolean hasReplicaWithoutPostgres(String upstream) {
        return false;
    }

    @Override
    public String epoch(String upstream) {
        return "test";
    }

    @Override
    public long redisTime(String upstream) {
        return System.currentTimeMillis();
    }

    @Override
    public boolean isRestored(String upstream) {
        return true;
    }

    @Override
    public void addRestorer(StateRestorer restorer) {}

    @Override
    public Future<Void> leave() {
        return Future.succeededFuture();
    }
}
