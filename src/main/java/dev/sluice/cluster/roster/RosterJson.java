package dev.sluice.cluster.roster;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Stream;

/**
 * The stored form of a roster. Every later release must read it, so its field names never change. Any other field at
 * the top level is a feature's attachment.
 */
final class RosterJson {
    private static final List<String> OWN_FIELDS = List.of(
            "epoch",
            "version",
            "barrier",
            "run",
            "evictions",
            "informed",
            "hold-until",
            "patient-until",
            "orphans",
            "gap",
            "members",
            "estates");

    private RosterJson() {}

    static String write(Roster roster) {
        RecoveryState recovery = roster.recovery();
        return new JsonObject()
                .put("epoch", roster.epoch())
                .put("version", roster.version())
                .put("barrier", roster.barrier())
                .put("run", roster.server().runId())
                .put("evictions", roster.server().evictions())
                .put("informed", roster.informed())
                .put("hold-until", recovery.holdUntil())
                .put("patient-until", recovery.awaitRestoreUntil())
                .put("orphans", recovery.unclaimed().bits())
                .put("gap", recovery.gap() == null ? null : write(recovery.gap()))
                .put(
                        "members",
                        new JsonArray(
                                roster.members().stream().map(RosterJson::write).toList()))
                .put(
                        "estates",
                        new JsonArray(roster.orphanedGrants().stream()
                                .map(RosterJson::write)
                                .toList()))
                .mergeIn(roster.attachments())
                .encode();
    }

    static Roster read(String text) {
        JsonObject json = new JsonObject(text);
        JsonObject gap = json.getJsonObject("gap");
        JsonObject attachments = new JsonObject(new LinkedHashMap<>(json.getMap()));
        OWN_FIELDS.forEach(attachments::remove);
        return new Roster(
                json.getString("epoch"),
                json.getLong("version"),
                json.getLong("barrier"),
                new RedisInstance(json.getString("run"), json.getString("evictions")),
                json.getBoolean("informed"),
                new RecoveryState(
                        json.getLong("hold-until"),
                        json.getLong("patient-until"),
                        new ShareSet(json.getLong("orphans")),
                        gap == null ? null : orphanedGrants(gap)),
                objects(json, "members").map(RosterJson::member).toList(),
                objects(json, "estates").map(RosterJson::orphanedGrants).toList(),
                attachments);
    }

    private static JsonObject write(RosterMember member) {
        JsonObject json = new JsonObject()
                .put("id", member.identity().id())
                .put("incarnation", member.identity().incarnation())
                .put("address", member.identity().address())
                .put("state", member.state().name())
                .put("tickets", member.shares().bits())
                .put("since", member.since());
        return member.quorum().isEmpty() ? json : json.put("quorum", new JsonArray(member.quorum()));
    }

    private static RosterMember member(JsonObject json) {
        return new RosterMember(
                new ReplicaIdentity(json.getString("id"), json.getString("incarnation"), json.getString("address")),
                RosterMember.State.valueOf(json.getString("state")),
                new ShareSet(json.getLong("tickets")),
                json.getLong("since"),
                json.getJsonArray("quorum", new JsonArray()).stream()
                        .map(String::valueOf)
                        .toList());
    }

    private static JsonObject write(OrphanedGrants grants) {
        return JsonObject.of(
                "tickets", grants.shares().bits(), "from", grants.from(), "to", grants.to(), "lost", grants.lost());
    }

    private static OrphanedGrants orphanedGrants(JsonObject json) {
        return new OrphanedGrants(
                new ShareSet(json.getLong("tickets")),
                json.getLong("from"),
                json.getLong("to"),
                json.getBoolean("lost"));
    }

    private static Stream<JsonObject> objects(JsonObject json, String name) {
        return json.getJsonArray(name).stream().map(JsonObject.class::cast);
    }
}
