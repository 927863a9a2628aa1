package dev.sluice.testing;

import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.redis.RedisServerInfo;
import io.vertx.core.Future;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A real link whose commands can be refused, or run without their replies coming back. */
public final class LossyLink implements RedisLink {
    private final RedisLink real;
    private volatile boolean away;
    private volatile boolean deaf;
    private volatile long reconnections;

    public LossyLink(RedisLink real) {
        this.real = real;
    }

    public void goAway() {
        away = true;
    }

    public void loseReplies() {
        deaf = true;
    }

    /** Ends both faults, as a new connection. */
    public synchronized void reconnect() {
        reconnections++;
        away = false;
        deaf = false;
    }

    @Override
    public Future<Response> send(Request request) {
        return pass(() -> real.send(request));
    }

    @Override
    public Future<Response> eval(LuaScript script, List<String> keys, List<?> arguments) {
        return pass(() -> real.eval(script, keys, arguments));
    }

    @Override
    public boolean available() {
        return !away;
    }

    @Override
    public long generation() {
        return real.generation() + reconnections;
    }

    @Override
    public long deadlineMillis() {
        return real.deadlineMillis();
    }

    @Override
    public RedisServerInfo info() {
        return real.info();
    }

    @Override
    public void subscribe(String channel, Consumer<String> listener) {
        real.subscribe(channel, listener);
    }

    private Future<Response> pass(Supplier<Future<Response>> command) {
        if (away) {
            return Future.failedFuture(new RedisNotReady());
        }
        return deaf ? command.get().transform(lost -> Future.failedFuture("the reply was lost")) : command.get();
    }
}
