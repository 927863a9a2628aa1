package dev.sluice.redis;

import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import java.net.URI;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Listens to channels on a connection of its own, which follows the link from server to server. */
final class Subscriptions implements Line.Listener {
    private static final long CHECK_MILLIS = 2000;

    private final Dialer dialer;
    private final Map<String, List<Consumer<String>>> listeners = new LinkedHashMap<>();
    private @Nullable URI server;
    private @Nullable Line line;
    private boolean heard;

    Subscriptions(Dialer dialer) {
        this.dialer = dialer;
    }

    void add(String channel, Consumer<String> listener) {
        listeners.computeIfAbsent(channel, key -> new ArrayList<>()).add(listener);
        Connection connection = line == null ? null : line.connection();
        if (connection != null) {
            subscribe(connection);
        }
        follow(server);
    }

    /** Moves to {@code next}, or stops for null. */
    void follow(@Nullable URI next) {
        if (line != null && !Objects.equals(next, server)) {
            line.close();
            line = null;
        }
        server = next;
        if (line == null && next != null && !listeners.isEmpty()) {
            line = new Line(dialer, next, Line::ping, this);
        }
    }

    @Override
    public void up(Connection connection) {
        connection.onMessage(message -> {
            heard = true;
            if (message.size() == 3 && "message".equals(message.get(0).toString())) {
                String text = message.get(2).toString();
                List.copyOf(listeners.getOrDefault(message.get(1).toString(), List.of()))
                        .forEach(listener -> listener.accept(text));
            }
        });
        check(connection);
    }

    @Override
    public void down(String reason) {}

    // A dead subscription is silent, so ask for a sign of life. The client would take a message for a PING's reply.
    private void check(Connection connection) {
        heard = false;
        subscribe(connection);
        dialer.loop().schedule(CHECK_MILLIS, () -> {
            if (!heard) {
                connection.close("it stopped answering");
            } else if (!connection.ended().isComplete()) {
                check(connection);
            }
        });
    }

    private void subscribe(Connection connection) {
        connection.send(Request.cmd(Command.SUBSCRIBE, listeners.keySet().toArray()));
    }
}
