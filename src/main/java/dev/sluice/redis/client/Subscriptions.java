package dev.sluice.redis.client;

import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.ResponseType;
import java.net.URI;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Listens to Pub/Sub channels on a connection of its own, which follows the link from server to server. */
public final class Subscriptions implements ReconnectingConnection.ConnectionListener {
    private static final long CHECK_MILLIS = 2000;

    private final RedisConnector connector;
    private final Runnable onDenied;
    private final Map<String, List<Consumer<String>>> listeners = new LinkedHashMap<>();
    private @Nullable URI server;
    private @Nullable ReconnectingConnection reconnecting;
    private boolean alive;

    /** {@code onDenied} runs each time that Redis refuses to subscribe, which is every two seconds while it does. */
    public Subscriptions(RedisConnector connector, Runnable onDenied) {
        this.connector = connector;
        this.onDenied = onDenied;
    }

    public void add(String channel, Consumer<String> listener) {
        listeners.computeIfAbsent(channel, key -> new ArrayList<>()).add(listener);
        PipelinedConnection connection = reconnecting == null ? null : reconnecting.connection();
        if (connection != null) {
            subscribe(connection);
        }
        follow(server);
    }

    public void deliver(String channel, String message) {
        List.copyOf(listeners.getOrDefault(channel, List.of())).forEach(listener -> listener.accept(message));
    }

    /** Moves to {@code next}, or stops for null. */
    public void follow(@Nullable URI next) {
        if (reconnecting != null && !Objects.equals(next, server)) {
            reconnecting.close();
            reconnecting = null;
        }
        server = next;
        if (reconnecting == null && next != null && !listeners.isEmpty()) {
            reconnecting = new ReconnectingConnection(connector, next, ReconnectingConnection::ping, this);
        }
    }

    @Override
    public void up(PipelinedConnection connection) {
        connection.onMessage(message -> {
            alive = true;
            if (message.type() == ResponseType.ERROR) {
                onDenied.run();
            } else if (message.size() == 3 && "message".equals(message.get(0).toString())) {
                deliver(message.get(1).toString(), message.get(2).toString());
            }
        });
        check(connection);
    }

    @Override
    public void down(String reason) {}

    // A dead connection looks like a quiet one, so subscribe again and expect Redis's confirmation. A PING will not do:
    // the client would take the next message for its reply.
    private void check(PipelinedConnection connection) {
        alive = false;
        subscribe(connection);
        connector.loop().schedule(CHECK_MILLIS, () -> {
            if (!alive) {
                connection.close("it stopped answering");
            } else if (!connection.ended().isComplete()) {
                check(connection);
            }
        });
    }

    private void subscribe(PipelinedConnection connection) {
        connection.send(Request.cmd(Command.SUBSCRIBE, listeners.keySet().toArray()));
    }
}
