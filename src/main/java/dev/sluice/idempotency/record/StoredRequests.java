package dev.sluice.idempotency.record;

import dev.sluice.core.Message;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The stored form of a deferred call, whose first line is its method and target. */
public final class StoredRequests {
    /** The largest body that is stored. */
    public static final int LARGEST = 1 << 20;

    private StoredRequests() {}

    public static Buffer encode(Message request) {
        return new StoredMessage(request.method().name() + " " + request.target(), request.headers(), request.body())
                .encode();
    }

    /** The message has no path variables until it is routed. */
    public static Message decode(Buffer stored, @Nullable String caller) {
        StoredMessage message = StoredMessage.read(stored);
        String[] line = message.firstLine().split(" ", 2);
        return new Message(HttpMethod.valueOf(line[0]), line[1], message.headers(), message.body(), caller, Map.of());
    }
}
