package dev.sluice.transport.netty;

import io.vertx.redis.client.Request;
import io.vertx.redis.client.impl.RequestImpl;
import io.vertx.redis.client.impl.ZModem;
import io.vertx.redis.client.impl.types.ErrorType;
import java.util.List;

/** What the Vert.x Redis client knows, but does not offer through its public API. */
public final class RedisInternals {
    private RedisInternals() {}

    /** The arguments of {@code request} that are keys. */
    public static List<byte[]> keys(Request request) {
        return ((RequestImpl) request).keys();
    }

    /** The Cluster hash slot of a key. */
    public static int hashSlot(byte[] key) {
        return ZModem.generate(key);
    }

    public static int hashSlot(String key) {
        return ZModem.generate(key);
    }

    /** Whether the server answered with an error, as opposed to not answering. */
    public static boolean isErrorReply(Throwable failure) {
        return failure instanceof ErrorType;
    }

    /** Whether the server answered with an error whose first word is {@code kind}, such as {@code MOVED}. */
    public static boolean isErrorReply(Throwable failure, String kind) {
        return failure instanceof ErrorType error && error.is(kind);
    }
}
