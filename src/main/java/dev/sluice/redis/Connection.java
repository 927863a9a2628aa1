package dev.sluice.redis;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.RedisConnection;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.impl.types.ErrorType;
import java.net.URI;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

/** One pipelined socket to one server, from the first attempt to its end. It never connects again. */
final class Connection {
    private static final long CONNECT_MILLIS = 3000;

    private final Dialer dialer;
    private final Redis client;
    private final RedisConnection socket;
    private final Deadlines deadlines;
    private final Promise<String> ended = Promise.promise();
    private final Set<String> scripts = new HashSet<>();
    private int owed;
    private long replies;
    private long repliesAtLastCheck = -1;

    private Connection(Dialer dialer, Redis client, RedisConnection socket) {
        this.dialer = dialer;
        this.client = client;
        this.socket = socket;
        this.deadlines = new Deadlines(dialer.loop(), dialer.settings().deadlineMillis());
        socket.endHandler(ignored -> close("the connection was closed"))
                .exceptionHandler(failure -> close(describe(failure)));
        checkSilence();
    }

    /** Connects, and succeeds once the server has passed {@code greeting}. */
    static Future<Connection> open(Dialer dialer, URI server, Function<RedisConnection, Future<?>> greeting) {
        return Future.succeededFuture(server)
                .map(dialer::client)
                .compose(client -> new Deadlines(dialer.loop(), CONNECT_MILLIS)
                        .watch(client.connect().compose(socket -> {
                            socket.exceptionHandler(failure -> {}); // The greeting fails with it.
                            return greeting.apply(socket).map(socket);
                        }))
                        .map(socket -> new Connection(dialer, client, socket))
                        .onFailure(failure -> client.close()));
    }

    static boolean isError(Throwable failure, String kind) {
        return failure instanceof ErrorType error && error.is(kind);
    }

    static String describe(Throwable failure) {
        return Objects.requireNonNullElse(
                failure.getMessage(), failure.getClass().getSimpleName());
    }

    Future<Response> send(Request request) {
        return deadlines.watch(write(request));
    }

    /** A script's first use sends its source, so that it keeps its place among the commands. */
    Future<Response> eval(Script script, List<String> keys, List<?> arguments) {
        if (scripts.add(script.sha())) {
            return send(script(Command.EVAL, script.source(), keys, arguments));
        }
        long due = dialer.loop().millis() + dialer.settings().deadlineMillis();
        return deadlines.watch(write(script(Command.EVALSHA, script.sha(), keys, arguments))
                .recover(
                        failure -> isError(failure, "NOSCRIPT") && dialer.loop().millis() <= due
                                ? write(script(Command.EVAL, script.source(), keys, arguments))
                                : forget(script, failure)));
    }

    void onMessage(Handler<Response> handler) {
        socket.handler(handler);
    }

    /** Gives the reason. */
    Future<String> ended() {
        return ended.future();
    }

    /** Closing the socket alone would only hand it back to the client's pool. */
    void close(String reason) {
        if (ended.tryComplete(reason)) {
            client.close();
        }
    }

    private Future<Response> forget(Script script, Throwable failure) {
        if (isError(failure, "NOSCRIPT")) {
            scripts.remove(script.sha());
        }
        return Future.failedFuture(failure);
    }

    private Future<Response> write(Request request) {
        owed++;
        return socket.send(request).andThen(ignored -> {
            owed--;
            replies++;
        });
    }

    // One slow reply keeps the connection, and with it the order of commands. Only a long silence ends it.
    private void checkSilence() {
        if (!ended.future().isComplete()) {
            long period = dialer.settings().silenceMillis() / 2;
            boolean silent = owed > 0 && replies == repliesAtLastCheck;
            repliesAtLastCheck = owed > 0 ? replies : -1;
            if (silent) {
                long heard = replies;
                // This process may have been the silent one, so look again after reading.
                dialer.loop().schedule(period, () -> {
                    if (replies == heard) {
                        close("it stopped answering");
                    }
                    checkSilence();
                });
            } else {
                dialer.loop().schedule(period, this::checkSilence);
            }
        }
    }

    private static Request script(Command command, String script, List<String> keys, List<?> arguments) {
        Request request = Request.cmd(command).arg(script).arg(keys.size());
        keys.forEach(request::arg);
        for (Object argument : arguments) {
            if (argument instanceof Buffer bytes) {
                request.arg(bytes);
            } else {
                request.arg(argument.toString());
            }
        }
        return request;
    }
}
