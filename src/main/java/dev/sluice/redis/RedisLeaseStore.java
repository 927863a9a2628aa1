package dev.sluice.redis;

import io.vertx.core.Future;
import io.vertx.redis.client.Response;
import java.util.List;

/** A lease is a key that holds its owner's token and expires. */
final class RedisLeaseStore implements LeaseStore {
    private static final Script TAKE = Script.load("lease-take");
    private static final Script RENEW = Script.load("lease-renew");

    /** Runs a script, as {@link Link#eval} does. */
    interface Runner {
        Future<Response> eval(Script script, List<String> keys, List<?> arguments);
    }

    private final Link link;
    private final Runner taker;

    RedisLeaseStore(Link link, Runner taker) {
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

    private static Future<Boolean> run(Runner runner, Script script, String key, String owner, long millis) {
        return runner.eval(script, List.of(key), List.of(owner, millis)).map(reply -> reply.toInteger() == 1);
    }
}
