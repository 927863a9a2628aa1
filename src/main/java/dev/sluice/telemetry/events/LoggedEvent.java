package dev.sluice.telemetry.events;

import io.vertx.core.json.JsonObject;

/** An event with its place in a log. In memory, an id's number counts this process's events from 1, without gaps. */
record LoggedEvent(EventId id, String replica, Event event) {
    JsonObject toJson() {
        return JsonObject.of("id", id.toString())
                .mergeIn(event.toJson(replica))
                .put("operator", event.subject().operator())
                .put("count", event.count());
    }
}
