package dev.sluice.seat;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** The stored form of a roster. Every later release must read it. */
final class RosterJson {
    private RosterJson() {}

    static String write(Roster roster) {
        Recovery recovery = roster.recovery();
        JsonObject pauses = new JsonObject();
        roster.pauses().pauses().forEach((key, pause) -> pauses.put(key, JsonArray.of(pause.at(), pause.until())));
        return new JsonObject()
                .put("epoch", roster.epoch())
                .put("version", roster.version())
                .put("barrier", roster.barrier())
                .put("run", roster.server().runId())
                .put("evictions", roster.server().evictions())
                .put("informed", roster.informed())
                .put("hold-until", recovery.holdUntil())
                .put("patient-until", recovery.patientUntil())
                .put("orphans", recovery.orphans().bits())
                .put("gap", recovery.gap() == null ? null : write(recovery.gap()))
                .put(
                        "members",
                        new JsonArray(
                                roster.members().stream().map(RosterJson::write).toList()))
                .put(
                        "estates",
                        new JsonArray(
                                roster.estates().stream().map(RosterJson::write).toList()))
                .put("pauses", pauses)
                .put("resumed-at", roster.pauses().resumedAt())
                .encode();
    }

    static Roster read(String text) {
        JsonObject json = new JsonObject(text);
        JsonObject gap = json.getJsonObject("gap");
        Map<String, PauseBook.Pause> pauses = new HashMap<>();
        for (var entry : json.getJsonObject("pauses")) {
            JsonArray times = (JsonArray) entry.getValue();
            pauses.put(entry.getKey(), new PauseBook.Pause(times.getLong(0), times.getLong(1)));
        }
        return new Roster(
                json.getString("epoch"),
                json.getLong("version"),
                json.getLong("barrier"),
                new Server(json.getString("run"), json.getString("evictions")),
                json.getBoolean("informed"),
                new Recovery(
                        json.getLong("hold-until"),
                        json.getLong("patient-until"),
                        new Tickets(json.getLong("orphans")),
                        gap == null ? null : estate(gap)),
                objects(json, "members").map(RosterJson::member).toList(),
                objects(json, "estates").map(RosterJson::estate).toList(),
                new PauseBook(Map.copyOf(pauses), json.getLong("resumed-at")));
    }

    private static JsonObject write(Member member) {
        return new JsonObject()
                .put("id", member.who().id())
                .put("incarnation", member.who().incarnation())
                .put("address", member.who().address())
                .put("state", member.state().name())
                .put("tickets", member.tickets().bits())
                .put("since", member.since());
    }

    private static Member member(JsonObject json) {
        return new Member(
                new Identity(json.getString("id"), json.getString("incarnation"), json.getString("address")),
                Member.State.valueOf(json.getString("state")),
                new Tickets(json.getLong("tickets")),
                json.getLong("since"));
    }

    private static JsonObject write(Estate estate) {
        return JsonObject.of(
                "tickets", estate.tickets().bits(), "from", estate.from(), "to", estate.to(), "lost", estate.lost());
    }

    private static Estate estate(JsonObject json) {
        return new Estate(
                new Tickets(json.getLong("tickets")),
                json.getLong("from"),
                json.getLong("to"),
                json.getBoolean("lost"));
    }

    private static Stream<JsonObject> objects(JsonObject json, String name) {
        return json.getJsonArray(name).stream().map(JsonObject.class::cast);
    }
}
