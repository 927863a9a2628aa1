package dev.sluice.redis;

import io.vertx.core.Future;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.RedisConnection;
import io.vertx.redis.client.Request;
import java.net.URI;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps one connection to one server open, for as long as it is wanted. */
final class Line {
    private static final long FIRST_RETRY_MILLIS = 20;
    private static final long LAST_RETRY_MILLIS = 250;

    /** Told of every connection, and of every end or failed attempt. */
    interface Listener {
        void up(Connection connection);

        void down(String reason);
    }

    private final Dialer dialer;
    private final URI server;
    private final Function<RedisConnection, Future<?>> greeting;
    private final Listener listener;
    private volatile @Nullable Connection connection;
    private long retryMillis = FIRST_RETRY_MILLIS;
    private boolean tried;
    private boolean closed;

    Line(Dialer dialer, URI server, Function<RedisConnection, Future<?>> greeting, Listener listener) {
        this.dialer = dialer;
        this.server = server;
        this.greeting = greeting;
        this.listener = listener;
        dialer.loop().execute(this::dial);
    }

    /** Fails while the server loads its data or wants a password. */
    static Future<?> ping(RedisConnection socket) {
        return socket.send(Request.cmd(Command.PING));
    }

    /** Any thread may ask. */
    @Nullable
    Connection connection() {
        return connection;
    }

    /** Whether the first attempt has ended. */
    boolean tried() {
        return tried;
    }

    void close() {
        closed = true;
        Connection open = connection;
        if (open != null) {
            open.close("it is no longer needed");
        }
    }

    private void dial() {
        if (!closed) {
            Connection.open(dialer, server, greeting)
                    .onComplete(this::up, failure -> down(Connection.describe(failure)));
        }
    }

    private void up(Connection opened) {
        tried = true;
        connection = opened;
        long since = dialer.loop().millis();
        opened.ended().onSuccess(reason -> {
            if (dialer.loop().millis() - since > LAST_RETRY_MILLIS) {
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
            dialer.loop().schedule(retryMillis, this::dial);
            retryMillis = Math.min(2 * retryMillis, LAST_RETRY_MILLIS);
            listener.down(reason);
        }
    }
}
