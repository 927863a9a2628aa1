package dev.sluice.redis;

import io.vertx.core.Future;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The way to one Redis, whether it stands alone, behind Sentinel or as a Cluster. Used on the coordinator only.
 *
 * <p>Every command ends within the deadline, not counting time for which this process stood still. It fails at once
 * with {@link Unsettled}, unsent, while there is no connection or the breaker is open. After any other failure it may
 * still have run, or run later; it is never sent again. Commands for one hash tag run in the order they were sent,
 * except that a script may be overtaken right after {@code SCRIPT FLUSH}.
 */
public interface Link {

    Future<Response> send(Request request);

    /** Runs a script. Each argument is a {@code String}, a {@code Long}, an {@code Integer} or a {@code Buffer}. */
    Future<Response> eval(Script script, List<String> keys, List<?> arguments);

    /** Whether a command would be sent now; in a Cluster, to some node. Any thread may ask. */
    boolean available();

    /** Rises whenever commands may begin to reach another server than before, as after a reconnection. */
    long generation();

    long deadlineMillis();

    /** What the server last said of itself, if it has; in a Cluster, the fullest node. Any thread may ask. */
    default @Nullable ServerInfo info() {
        return null;
    }

    /** Listens for good, subscribing again after every reconnection. Messages in between are lost. */
    void subscribe(String channel, Consumer<String> listener);
}
