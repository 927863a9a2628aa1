package dev.sluice.redis.client;

import io.vertx.core.Future;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.RedisConnection;
import io.vertx.redis.client.Request;
import java.net.URI;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps one connection to one server open, for as long as it is wanted. */
public final class ReconnectingConnection {
    private static final long FIRST_RETRY_MILLIS = 20;
    private static final long MAX_RETRY_MILLIS = 250;

    /** Told of every connection, and of every end or failed attempt. */
    public interface ConnectionListener {
        void up(PipelinedConnection connection);

        void down(String reason);
    }

    private final RedisConnector connector;
    private final URI server;
    private final Function<RedisConnection, Future<?>> handshake;
    private final ConnectionListener listener;
    private volatile @Nullable PipelinedConnection connection;
    private long retryMillis = FIRST_RETRY_MILLIS;
    private boolean tried;
    private boolean closed;

    public ReconnectingConnection(
            RedisConnector connector,
            URI server,
            Function<RedisConnection, Future<?>> handshake,
            ConnectionListener listener) {
        this.connector = connector;
        this.server = server;
        this.handshake = handshake;
        this.listener = listener;
        connector.loop().execute(this::connect);
    }

    /** Fails while the server loads its data or wants a password. */
    public static Future<?> ping(RedisConnection socket) {
        return socket.send(Request.cmd(Command.PING));
    }

    /** Any thread may ask. */
    public @Nullable PipelinedConnection connection() {
        return connection;
    }

    /** Whether the first attempt has ended. */
    public boolean tried() {
        return tried;
    }

    public void close() {
        closed = true;
        PipelinedConnection open = connection;
        if (open != null) {
            open.close("it is no longer needed");
        }
    }

    private void connect() {
        if (!closed) {
            PipelinedConnection.open(connector, server, handshake)
                    .onComplete(this::up, failure -> down(PipelinedConnection.describe(failure)));
        }
    }

    private void up(PipelinedConnection opened) {
        tried = true;
        connection = opened;
        long since = connector.loop().millis();
        opened.ended().onSuccess(reason -> {
            if (connector.loop().millis() - since > MAX_RETRY_MILLIS) {
                retryMillis = FIRST_RETRY_MILLIS;
            }
            down(reason);
        });
        if (closed) {
            close();
        } else {
            listener.up(opened);
        }
    }

    private void down(String reason) {
        tried = true;
        connection = null;
        if (!closed) {
            connector.loop().schedule(retryMillis, this::connect);
            retryMillis = Math.min(2 * retryMillis, MAX_RETRY_MILLIS);
            listener.down(reason);
        }
    }
}
