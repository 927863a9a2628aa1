package dev.sluice.redis;

import io.smallrye.faulttolerance.api.CircuitBreakerState;
import io.vertx.core.Future;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.RedisConnection;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.impl.types.ErrorType;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A server that takes writes, behind a breaker of its own, so that a dead Cluster node costs only its own slots. */
final class Primary implements Line.Listener {
    private static final long INFO_MILLIS = 500;
    private static final List<String> UNFIT =
            List.of("LOADING", "BUSY", "CLUSTERDOWN", "MASTERDOWN", "MISCONF", "NOREPLICAS", "NOAUTH", "READONLY");

    private final Dialer dialer;
    private final String address;
    private final LinkMonitor monitor;
    private final Runnable onChange;
    private final Breaker breaker;
    private final Line line;
    private volatile @Nullable ServerInfo info;
    private @Nullable String error;
    private boolean probing;
    private boolean closed;

    /** {@code onChange} runs when a connection begins or ends, before any other command is sent. */
    Primary(Dialer dialer, URI server, LinkMonitor monitor, Runnable onChange) {
        this.dialer = dialer;
        this.address = Dialer.address(server);
        this.monitor = monitor;
        this.onChange = onChange;
        this.breaker = new Breaker(dialer.loop(), dialer.settings(), this::breakerTurned);
        this.line = new Line(dialer, server, Primary::greet, this);
        dialer.loop().schedule(INFO_MILLIS, this::poll);
    }

    Future<Response> run(Function<Connection, Future<Response>> command) {
        if (breaker.state() != CircuitBreakerState.CLOSED) {
            monitor.skipped();
            return Future.failedFuture(new Unsettled());
        }
        Connection connection = line.connection();
        Future<Response> reply;
        if (connection == null) {
            monitor.skipped();
            reply = Future.failedFuture(new Unsettled());
        } else {
            long start = System.nanoTime();
            reply = command.apply(connection).andThen(result -> {
                monitor.ended(System.nanoTime() - start, result.cause());
                if (result.failed() && isDemoted(result.cause())) {
                    connection.close("it has become a replica");
                }
            });
        }
        // Until the first attempt has ended, a missing connection says nothing of Redis.
        if (line.tried()) {
            breaker.count(reply, Primary::isFailure);
        }
        return reply;
    }

    @Override
    public void up(Connection connection) {
        error = null;
        monitor.changed("connected", "is reachable at " + address + ".");
        onChange.run();
        breaker.stopWaiting();
        probe();
        readInfo();
    }

    @Override
    public void down(String reason) {
        boolean news = error == null;
        error = reason;
        if (news) {
            monitor.changed("disconnected", "cannot be reached at " + address + ": " + reason);
            onChange.run();
        }
    }

    boolean available() {
        return reachable() && breaker.state() == CircuitBreakerState.CLOSED;
    }

    boolean reachable() {
        return line.connection() != null;
    }

    boolean tried() {
        return line.tried();
    }

    String address() {
        return address;
    }

    CircuitBreakerState breaker() {
        return breaker.state();
    }

    @Nullable
    ServerInfo info() {
        return info;
    }

    @Nullable
    String error() {
        return error;
    }

    void close() {
        closed = true;
        line.close();
    }

    private void breakerTurned(CircuitBreakerState state) {
        if (!closed) {
            String name = LinkMonitor.name(state);
            monitor.changed(name, "at " + address + " has its breaker " + name + ".");
            probe();
        }
    }

    // The probes are ours, so that no call waits on a doubtful server. Without a connection they wait for one.
    private void probe() {
        Connection connection = line.connection();
        if (connection != null && !probing && breaker.state() == CircuitBreakerState.HALF_OPEN) {
            probing = true;
            List<Future<Response>> probes = new ArrayList<>();
            for (int i = 0; i < Breaker.PROBES; i++) {
                probes.add(connection.send(Request.cmd(Command.PING)));
                breaker.count(probes.get(i), Primary::isFailure);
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
            dialer.loop().schedule(INFO_MILLIS, this::poll);
        }
    }

    private void readInfo() {
        run(connection -> connection.send(Request.cmd(Command.INFO))).onSuccess(reply -> {
            ServerInfo read = ServerInfo.parse(reply.toString());
            info = read;
            monitor.read(read);
        });
    }

    private static Future<?> greet(RedisConnection socket) {
        // A hosted Redis may hide ROLE; READONLY then tells of a replica.
        return Line.ping(socket)
                .compose(ignored -> socket.send(Request.cmd(Command.ROLE))
                        .transform(role -> role.failed()
                                        || "master".equals(role.result().get(0).toString())
                                ? Future.succeededFuture()
                                : Future.failedFuture("it is a " + role.result().get(0) + ", not a primary")));
    }

    // Redis 6.2 wraps a script's error in its own.
    private static boolean isDemoted(Throwable failure) {
        return failure instanceof ErrorType && Connection.describe(failure).contains("READONLY ");
    }

    /** An error that concerns only the command shows that the server works. */
    private static boolean isFailure(Throwable failure) {
        return !(failure instanceof ErrorType error) || UNFIT.stream().anyMatch(error::is);
    }
}
