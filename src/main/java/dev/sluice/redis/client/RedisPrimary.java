package dev.sluice.redis.client;

import dev.sluice.redis.RedisFull;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.redis.RedisServerInfo;
import dev.sluice.transport.netty.RedisInternals;
import io.smallrye.faulttolerance.api.CircuitBreakerState;
import io.vertx.core.Future;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.RedisConnection;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A server that takes writes, behind a breaker of its own, so that a dead Cluster node costs only its own slots. */
public final class RedisPrimary implements ReconnectingConnection.ConnectionListener {
    private static final long INFO_MILLIS = 500;
    private static final long FULL_MILLIS = 10_000;
    private static final long DENIED_INFO_MILLIS = 30_000;
    private static final List<String> UNAVAILABLE_ERRORS =
            List.of("LOADING", "BUSY", "CLUSTERDOWN", "MASTERDOWN", "MISCONF", "NOREPLICAS", "NOAUTH", "READONLY");

    private final RedisConnector connector;
    private final URI server;
    private final String address;
    private final LinkMonitor monitor;
    private final Runnable onChange;
    private final RedisBreaker breaker;
    private final ReconnectingConnection reconnecting;
    private volatile @Nullable RedisServerInfo info;
    private @Nullable String error;
    private volatile long fullUntil = Long.MIN_VALUE;
    private long nextInfoAt = Long.MIN_VALUE;
    private boolean probing;
    private boolean closed;

    /** {@code onChange} runs when a connection begins or ends, before any other command is sent. */
    public RedisPrimary(RedisConnector connector, URI server, LinkMonitor monitor, Runnable onChange) {
        this.connector = connector;
        this.server = server;
        this.address = RedisConnector.address(server);
        this.monitor = monitor;
        this.onChange = onChange;
        this.breaker = new RedisBreaker(connector.loop(), connector.settings(), this::breakerChanged);
        this.reconnecting = new ReconnectingConnection(connector, server, RedisPrimary::handshake, this);
        connector.loop().schedule(INFO_MILLIS, this::poll);
    }

    public Future<Response> run(Function<PipelinedConnection, Future<Response>> command) {
        if (breaker.state() != CircuitBreakerState.CLOSED) {
            monitor.skipped();
            return Future.failedFuture(new RedisNotReady());
        }
        PipelinedConnection connection = reconnecting.connection();
        Future<Response> reply;
        if (connection == null) {
            monitor.skipped();
            reply = Future.failedFuture(new RedisNotReady());
        } else {
            long start = System.nanoTime();
            reply = command.apply(connection).andThen(result -> {
                monitor.ended(System.nanoTime() - start, result.cause());
                if (result.failed() && mentions(result.cause(), "READONLY ")) {
                    connection.close("it has become a replica");
                }
            });
        }
        // Until the first attempt has ended, a missing connection says nothing of Redis.
        if (reconnecting.tried()) {
            breaker.count(reply, RedisPrimary::isFailure);
        }
        return reply.recover(this::translate);
    }

    @Override
    public void up(PipelinedConnection connection) {
        error = null;
        monitor.changed("connected", "is reachable at " + address + ".");
        onChange.run();
        breaker.stopWaiting();
        probe();
        readInfo();
    }

    @Override
    public void down(String reason) {
        boolean firstFailure = error == null;
        error = reason;
        if (firstFailure) {
            monitor.changed("disconnected", "cannot be reached at " + address + ": " + reason);
            onChange.run();
        }
    }

    public boolean available() {
        return reachable() && breaker.state() == CircuitBreakerState.CLOSED;
    }

    public boolean reachable() {
        return reconnecting.connection() != null;
    }

    public boolean tried() {
        return reconnecting.tried();
    }

    public String host() {
        return server.getHost();
    }

    public String address() {
        return address;
    }

    CircuitBreakerState breaker() {
        return breaker.state();
    }

    @Nullable
    RedisServerInfo info() {
        return info;
    }

    @Nullable
    String error() {
        return error;
    }

    public void close() {
        closed = true;
        reconnecting.close();
    }

    /** Whether it has refused a write lately, or would by its own figures. The former needs no {@code INFO}. */
    boolean full() {
        RedisServerInfo last = info;
        return connector.loop().millis() < fullUntil || (last != null && last.refusesWrites());
    }

    private Future<Response> translate(Throwable failure) {
        if (!mentions(failure, "OOM command not allowed")) {
            return Future.failedFuture(failure);
        }
        if (connector.loop().millis() >= fullUntil) {
            monitor.event("at " + address + " is full, and refuses writes.");
        }
        fullUntil = connector.loop().millis() + FULL_MILLIS;
        return Future.failedFuture(new RedisFull());
    }

    private void breakerChanged(CircuitBreakerState state) {
        if (!closed) {
            String name = LinkMonitor.name(state);
            monitor.changed(name, "at " + address + " has its breaker " + name + ".");
            probe();
        }
    }

    // Probes with PINGs, so that no call waits on a server that may still be down. They need a connection first.
    private void probe() {
        PipelinedConnection connection = reconnecting.connection();
        if (connection != null && !probing && breaker.state() == CircuitBreakerState.HALF_OPEN) {
            probing = true;
            List<Future<Response>> probes = new ArrayList<>();
            for (int i = 0; i < RedisBreaker.PROBES; i++) {
                probes.add(connection.send(Request.cmd(Command.PING)));
                breaker.count(probes.get(i), RedisPrimary::isFailure);
            }
            Future.join(probes).onComplete(ignored -> {
                probing = false;
                probe();
            });
        }
    }

    private void poll() {
        if (!closed) {
            readInfo();
            connector.loop().schedule(INFO_MILLIS, this::poll);
        }
    }

    // The poll also finds a dead server while no call uses it, so a PING stands in for an INFO that is denied.
    private void readInfo() {
        if (connector.loop().millis() < nextInfoAt) {
            run(connection -> connection.send(Request.cmd(Command.PING)));
            return;
        }
        run(connection -> connection.send(Request.cmd(Command.INFO)))
                .onSuccess(reply -> {
                    RedisServerInfo read = RedisServerInfo.parse(reply.toString());
                    info = read;
                    monitor.read(read);
                })
                .onFailure(failure -> {
                    if (Denials.isDenial(failure)) {
                        info = null;
                        nextInfoAt = connector.loop().millis() + DENIED_INFO_MILLIS;
                    }
                });
    }

    private static Future<?> handshake(RedisConnection socket) {
        // A hosted Redis may deny ROLE. A replica is then recognised by its first READONLY error.
        return ReconnectingConnection.ping(socket)
                .compose(ignored -> socket.send(Request.cmd(Command.ROLE))
                        .transform(role -> role.failed()
                                        || "master".equals(role.result().get(0).toString())
                                ? Future.succeededFuture()
                                : Future.failedFuture("it is a " + role.result().get(0) + ", not a primary")));
    }

    // Redis 6.2 wraps a script's error in its own, so the error's first word does not tell.
    private static boolean mentions(Throwable failure, String text) {
        return RedisInternals.isErrorReply(failure)
                && PipelinedConnection.describe(failure).contains(text);
    }

    /** An error that concerns only the command shows that the server works. */
    private static boolean isFailure(Throwable failure) {
        return !RedisInternals.isErrorReply(failure)
                || UNAVAILABLE_ERRORS.stream().anyMatch(kind -> RedisInternals.isErrorReply(failure, kind));
    }
}
