package dev.sluice.redis.client;

import dev.sluice.redis.LuaScript;
import dev.sluice.transport.netty.RedisInternals;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.RedisConnection;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.net.URI;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

/** One pipelined socket to one server, from the first attempt to its end. It never connects again. */
public final class PipelinedConnection {
    private static final long CONNECT_MILLIS = 3000;

    private final RedisConnector connector;
    private final Redis client;
    private final RedisConnection socket;
    private final CommandDeadlines deadlines;
    private final Promise<String> ended = Promise.promise();
    private final Set<String> scripts = new HashSet<>();
    private int outstanding;
    private long replies;
    private long repliesAtLastCheck = -1;

    private PipelinedConnection(RedisConnector connector, Redis client, RedisConnection socket) {
        this.connector = connector;
        this.client = client;
        this.socket = socket;
        this.deadlines =
                new CommandDeadlines(connector.loop(), connector.settings().deadlineMillis());
        socket.endHandler(ignored -> close("the connection was closed"))
                .exceptionHandler(failure -> close(describe(failure)));
        checkSilence();
    }

    /** Connects, and succeeds once the server has passed {@code handshake}. */
    static Future<PipelinedConnection> open(
            RedisConnector connector, URI server, Function<RedisConnection, Future<?>> handshake) {
        return Future.succeededFuture(server)
                .map(connector::client)
                .compose(client -> new CommandDeadlines(connector.loop(), CONNECT_MILLIS)
                        .watch(client.connect().compose(socket -> {
                            socket.exceptionHandler(failure -> {}); // The handshake fails with it.
                            return handshake.apply(socket).map(socket);
                        }))
                        .map(socket -> new PipelinedConnection(connector, client, socket))
                        .onFailure(failure -> client.close()));
    }

    public static boolean isError(Throwable failure, String kind) {
        return RedisInternals.isErrorReply(failure, kind);
    }

    public static String describe(Throwable failure) {
        return Objects.requireNonNullElse(
                failure.getMessage(), failure.getClass().getSimpleName());
    }

    public Future<Response> send(Request request) {
        return deadlines.watch(write(request));
    }

    /** A script's first use sends its source, so that it keeps its place among the commands. */
    public Future<Response> eval(LuaScript script, List<String> keys, List<?> arguments) {
        if (scripts.add(script.sha())) {
            return send(script(Command.EVAL, script.source(), keys, arguments));
        }
        long due = connector.loop().millis() + connector.settings().deadlineMillis();
        return deadlines.watch(write(script(Command.EVALSHA, script.sha(), keys, arguments))
                .recover(failure ->
                        isError(failure, "NOSCRIPT") && connector.loop().millis() <= due
                                ? write(script(Command.EVAL, script.source(), keys, arguments))
                                : forget(script, failure)));
    }

    /** Tells a Cluster node that is importing a slot to accept {@code request}, and sends it. */
    public Future<Response> sendAsking(Request request) {
        write(Request.cmd(Command.ASKING));
        return send(request);
    }

    void onMessage(Handler<Response> handler) {
        socket.handler(handler);
    }

    /** Completes with the reason when the connection ends. */
    Future<String> ended() {
        return ended.future();
    }

    /** Closing the socket alone would only hand it back to the client's pool. */
    void close(String reason) {
        if (ended.tryComplete(reason)) {
            client.close();
        }
    }

    private Future<Response> forget(LuaScript script, Throwable failure) {
        if (isError(failure, "NOSCRIPT")) {
            scripts.remove(script.sha());
        }
        return Future.failedFuture(failure);
    }

    private Future<Response> write(Request request) {
        outstanding++;
        return socket.send(request).andThen(ignored -> {
            outstanding--;
            replies++;
        });
    }

    // One slow reply keeps the connection, and with it the order of commands. Only a long silence ends it.
    private void checkSilence() {
        if (!ended.future().isComplete()) {
            long period = connector.settings().silenceMillis() / 2;
            boolean silent = outstanding > 0 && replies == repliesAtLastCheck;
            repliesAtLastCheck = outstanding > 0 ? replies : -1;
            if (silent) {
                long repliesBefore = replies;
                // This process may have been paused, so check again after the socket has been read.
                connector.loop().schedule(period, () -> {
                    if (replies == repliesBefore) {
                        close("it stopped answering");
                    }
                    checkSilence();
                });
            } else {
                connector.loop().schedule(period, this::checkSilence);
            }
        }
    }

    public static Request script(Command command, String script, List<String> keys, List<?> arguments) {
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
