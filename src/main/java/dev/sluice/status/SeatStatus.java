package dev.sluice.status;

import io.vertx.core.json.JsonObject;

/**
 * One replica's seat, as the reporting replica sees it.
 *
 * @param share the fraction of each limit that it may use while Redis is away
 */
public record SeatStatus(String id, String state, double share, boolean self) implements StatusPart {
    public boolean absent() {
        return state.equals("absent");
    }

    static SeatStatus fromJson(LenientJson json) {
        return new SeatStatus(json.text("id"), json.text("state"), json.number("share"), json.flag("self"));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject()
                .put("id", id)
                .put("state", state)
                .put("share", share)
                .put("self", self);
    }
}
