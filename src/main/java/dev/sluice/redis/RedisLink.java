package dev.sluice.redis;

import io.vertx.core.Future;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A connection to one Redis deployment: standalone, behind Sentinel, or a Cluster. Used on the coordinator only.
 *
 * <p>Every command ends within the deadline, not counting time for which this process was paused. It fails with
 *
 * <ul>
 *   <li>{@link RedisNotReady} if it did not run: there is no connection, the breaker is open, or its slot is moving;
 *   <li>{@link RedisFull} if it wrote nothing because Redis is out of memory;
 *   <li>anything else if it may have run, or may yet run. It is then never sent again.
 * </ul>
 *
 * <p>Commands for one hash tag run in the order they were sent, with two exceptions: a script may be overtaken right
 * after {@code SCRIPT FLUSH}, and any command while a Cluster moves its slot. The latter may also take two deadlines.
 */
public interface RedisLink {
    Future<Response> send(Request request);

    /**
     * Runs a script, which must touch only {@code keys}. Each argument is a {@code String}, a {@code Long}, an
     * {@code Integer} or a {@code Buffer}.
     */
    Future<Response> eval(LuaScript script, List<String> keys, List<?> arguments);

    /** Whether a command would be sent now; in a Cluster, to some node. Any thread may ask. */
    boolean available();

    /** Rises whenever commands may begin to reach another server than before, as after a reconnection. */
    long generation();

    long deadlineMillis();

    /** Whether one script may have keys with different hash tags. A server that shards unannounced rejects it. */
    default boolean allowsMixedHashTags() {
        return false;
    }

    /** Whether a Cluster has moved a slot in the last seconds, so that {@link RedisNotReady} will soon pass. */
    default boolean isResharding() {
        return false;
    }

    /** The server's latest {@code INFO}, if any; in a Cluster, the fullest node's. Any thread may ask. */
    default @Nullable RedisServerInfo info() {
        return null;
    }

    /** Listens until the process ends. A message may be lost during a reconnection, or arrive twice. */
    void subscribe(String channel, Consumer<String> listener);

    /** Sends a message to every replica's subscribers, also where the Redis user has no Pub/Sub channels. */
    default Future<Void> publish(String channel, String message) {
        return send(Request.cmd(Command.PUBLISH, channel, message)).mapEmpty();
    }

    /** Whether a script's own {@code PUBLISH} reaches every replica. If not, {@link #publish} must follow it. */
    default boolean channelsReachAll() {
        return true;
    }
}
