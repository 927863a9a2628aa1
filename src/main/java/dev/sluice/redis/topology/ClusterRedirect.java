package dev.sluice.redis.topology;

import dev.sluice.redis.client.PipelinedConnection;
import dev.sluice.transport.netty.RedisInternals;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A Cluster node's {@code MOVED} or {@code ASK} reply, which proves that it did not run the command.
 *
 * @param asking whether the slot is still being moved, so that the other node wants {@code ASKING} first
 * @param host empty for the same host as the node that replied
 */
record ClusterRedirect(boolean asking, String host, int port) {
    private static final Pattern REPLY = Pattern.compile("(MOVED|ASK) \\d+ (.*):(\\d{1,5})");

    /** Null for any other failure. */
    static @Nullable ClusterRedirect of(Throwable failure) {
        Matcher reply = REPLY.matcher(PipelinedConnection.describe(failure));
        return RedisInternals.isErrorReply(failure) && reply.matches()
                ? new ClusterRedirect(reply.group(1).equals("ASK"), reply.group(2), Integer.parseInt(reply.group(3)))
                : null;
    }
}
