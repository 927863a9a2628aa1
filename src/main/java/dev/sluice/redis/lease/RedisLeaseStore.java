package dev.sluice.redis.lease;

import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisLink;
import io.vertx.core.Future;
import io.vertx.redis.client.Response;
import java.util.List;

/** A lease is a key that holds its owner's token and expires. */
final class RedisLeaseStore implements LeaseStore {
    private static final LuaScript TAKE = LuaScript.load("lease-take");
    private static final LuaScript RENEW = LuaScript.load("lease-renew");

    /** Runs a script, as {@link RedisLink#eval} does. */
    interface Runner {
        Future<Response> eval(LuaScript script, List<String> keys, List<?> arguments);
    }

    private final RedisLink link;
    private final Runner taker;

    RedisLeaseStore(RedisLink link, Runner taker) {
        this.link = link;
        this.taker = taker;
    }

    @Override
    public Future<Boolean> take(String key, String owner, long millis) {
        return run(taker, TAKE, key, owner, millis);
    }

    @Override
    public Future<Boolean> renew(String key, String owner, long millis) {
        return run(link::eval, RENEW, key, owner, millis);
    }

    @Override
    public Future<Boolean> restore(String key, String owner, long millis) {
        return run(link::eval, TAKE, key, owner, millis);
    }

    private static Future<Boolean> run(Runner runner, LuaScript script, String key, String owner, long millis) {
        return runner.eval(script, List.of(key), List.of(owner, millis)).map(reply -> reply.toInteger() == 1);
    }
}
