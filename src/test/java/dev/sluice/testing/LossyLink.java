package dev.sluice.testing;

import dev.sluice.redis.Link;
import dev.sluice.redis.Script;
import dev.sluice.redis.ServerInfo;
import dev.sluice.redis.Unsettled;
import io.vertx.core.Future;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A real link whose commands can be refused, or run without their replies coming back. */
public final class LossyLink implements Link {
    private final Link real;
    private volatile boolean away;
    private volatile boolean deaf;
    private volatile long reconnections;

    public LossyLink(Link real) {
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
    public Future<Response> eval(Script script, List<String> keys, List<?> arguments) {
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
    public ServerInfo info() {
        return real.info();
    }

    @Override
    public void subscribe(String channel, Consumer<String> listener) {
        real.subscribe(channel, listener);
    }

    private Future<Response> pass(Supplier<Future<Response>> command) {
        if (away) {
            return Future.failedFuture(new Unsettled());
        }
        return deaf ? command.get().transform(lost -> Future.failedFuture("the reply was lost")) : command.get();
    }
}
