package dev.sluice.ratelimit.simulation;

import dev.sluice.cluster.roster.Roster;
import dev.sluice.cluster.roster.RosterMember;
import dev.sluice.cluster.roster.RosterStore;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Objects;

/** Writes rosters as release 423a99f does, which drops every field that it does not know. */
record ReleasedRosterStore(RosterStore store) implements RosterStore {
    @Override
    public Future<Reply> beat(Beat beat) {
        Roster proposal = beat.proposal() == null ? null : withoutNewFields(beat.proposal());
        return store.beat(
                new Beat(beat.incarnation(), beat.known(), beat.heard(), proposal, beat.deadline(), beat.keepMillis()));
    }

    @Override
    public long generation() {
        return store.generation();
    }

    private static Roster withoutNewFields(Roster roster) {
        JsonObject known = JsonObject.of(
                "pauses", Objects.requireNonNull(roster.attachments().getJsonObject("pauses")),
                "resumed-at", Objects.requireNonNull(roster.attachments().getLong("resumed-at")));
        List<RosterMember> members = roster.members().stream()
                .map(member -> new RosterMember(member.identity(), member.state(), member.shares(), member.since()))
                .toList();
        return new Roster(
                roster.epoch(),
                roster.version(),
                roster.barrier(),
                roster.server(),
                roster.informed(),
                roster.recovery(),
                members,
                roster.orphanedGrants(),
                known);
    }
}
