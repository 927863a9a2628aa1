package dev.sluice.core;

import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a caller asked for. Nobody changes its headers or body; a stage that needs others makes a new message.
 *
 * @param target the path and query after {@code /<upstream>}, as sent
 * @param headers the caller's, less {@code Host}, hop-by-hop headers and {@code Sluice-*}; without injected headers
 * @param caller who sent it, if the policy names its callers
 * @param variables the route's path variables, percent-decoded
 */
public record Message(
        HttpMethod method,
        String target,
        MultiMap headers,
        Buffer body,
        @Nullable String caller,
        Map<String, String> variables,
        BodyReadings readings) {
    public Message(
            HttpMethod method,
            String target,
            MultiMap headers,
            Buffer body,
            @Nullable String caller,
            Map<String, String> variables) {
        this(method, target, headers, body, caller, variables, BodyReadings.NONE);
    }

    /** This request, made to remember what is read from its body. */
    public Message rememberingReadings() {
        return new Message(method, target, headers, body, caller, variables, new BodyReadings());
    }

    /** The target without its query. */
    public String path() {
        int query = target.indexOf('?');
        return query < 0 ? target : target.substring(0, query);
    }

    public Message withVariables(Map<String, String> matched) {
        return new Message(method, target, headers, body, caller, matched, readings);
    }

    /** What was read from the body is kept, so {@code others} must describe the body as before. */
    public Message withHeaders(MultiMap others) {
        return new Message(method, target, others, body, caller, variables, readings);
    }
}
