package dev.sluice.core;

import io.vertx.core.MultiMap;
import org.jspecify.annotations.Nullable;

/**
 * A partner's answer, live or kept. Its headers are its own, less the hop-by-hop ones, and a stage may add to them.
 *
 * @param reason the status line's text, or null for the usual one
 */
public record Answer(int status, @Nullable String reason, MultiMap headers, Body body) {
    /** Whether the body is server-sent events, which must reach the caller as they come. */
    public boolean isEventStream() {
        String type = headers.get("Content-Type");
        return type != null && type.regionMatches(true, 0, "text/event-stream", 0, 17);
    }
}
