package dev.sluice.cluster.roster;

import dev.sluice.cluster.roster.RosterMember.State;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A roster being changed. Each method is one rule of the protocol; none does I/O. Times are Redis's. */
public final class RosterEditor {
    /** How long replicas may take to notice that Redis is back: its breaker's open time, and a lease. */
    private static final long RECONNECT_TIME = 3 * Roster.LEASE;

    /** How long claims wait for the write-back of a replica that shows no sign of life. */
    private static final long RESTORE_WAIT = 10_000;

    private static final int MAX_ORPHANED = 32;

    /** Stands for any replica that took shares which were free in a recalled roster, until it can have returned. */
    private static final ReplicaIdentity PLACEHOLDER = new ReplicaIdentity("(unknown)", "(unknown)", "");

    private final Roster base;
    private final long now;
    private final List<RosterMember> members;
    private final List<OrphanedGrants> orphanedGrants;
    private ShareSet unclaimed;
    private @Nullable OrphanedGrants gap;
    private long awaitRestoreUntil;
    private JsonObject attachments;
    private boolean barrier;

    public RosterEditor(Roster base, long now) {
        this.base = base;
        this.now = now;
        members = new ArrayList<>(base.members());
        orphanedGrants = new ArrayList<>(base.orphanedGrants());
        unclaimed = base.recovery().unclaimed();
        gap = base.recovery().gap();
        awaitRestoreUntil = base.recovery().awaitRestoreUntil();
        attachments = base.attachments();
    }

    /** The first roster. After an outage an empty Redis may be a loss, so replicas that know get time to say so. */
    public static RosterEditor founding(String epoch, RosterStore.Reply reply, boolean afterOutage) {
        long hold = afterOutage ? reply.now() + RECONNECT_TIME : 0;
        return blank(epoch, reply, false, new RecoveryState(hold, hold, ShareSet.NONE, null));
    }

    /**
     * A new epoch, in which every seat is unrestored until its replica has written back.
     *
     * @param remembered the last roster in which this replica had a seat
     * @param rememberedAt when its seats were last known to be as it says
     */
    public static RosterEditor recovering(
            String epoch, RosterStore.Reply reply, @Nullable Roster remembered, long rememberedAt) {
        long now = reply.now();
        RosterEditor editor = blank(
                epoch, reply, true, new RecoveryState(now + Roster.LEASE, now + RESTORE_WAIT, ShareSet.ALL, null));
        if (remembered != null) {
            editor.recall(remembered, member -> rememberedAt);
        }
        Roster found = reply.roster();
        if (found != null) {
            editor.recall(found, member -> Math.max(reply.ack(member).at(), member.since()));
        }
        if (remembered != null
                && found != null
                && !found.informed()
                && !found.epoch().equals(remembered.epoch())) {
            // New replicas divided the shares among themselves without knowing that they had holders.
            editor.members.replaceAll(
                    member -> remembered.find(member.identity()) == null ? member.withShares(ShareSet.NONE) : member);
        }
        return editor;
    }

    private static RosterEditor blank(String epoch, RosterStore.Reply reply, boolean informed, RecoveryState recovery) {
        return new RosterEditor(
                new Roster(epoch, 1, 0, reply.server(), informed, recovery, List.of(), List.of(), new JsonObject()),
                reply.now());
    }

    public long now() {
        return now;
    }

    /**
     * Seats a replica that has written back after a loss.
     *
     * @param held the shares that it held before the loss
     * @param unseen the time before the loss that its snapshots do not cover
     */
    public void restore(
            ReplicaIdentity self, ShareSet held, Roster remembered, long rememberedAt, OrphanedGrants unseen) {
        if (has(self, State.UNRESTORED) || now < base.recovery().holdUntil()) {
            recall(remembered, member -> rememberedAt);
            if (gap == null || unseen.to() > gap.to()) {
                gap = unseen;
            }
        }
        leave(self);
        ShareSet claimed = held.intersection(unclaimed);
        for (RosterMember other : members) {
            claimed = claimed.without(other.shares());
        }
        unclaimed = unclaimed.without(claimed);
        members.add(new RosterMember(self, State.PRESENT, claimed, now));
        barrier = true;
    }

    /** Adds the seats of a roster from before the loss as unrestored, and keeps its orphaned grants. */
    private void recall(Roster earlier, ToLongFunction<RosterMember> lastHeard) {
        ShareSet free = ShareSet.ALL.without(earlier.recovery().unclaimed());
        for (RosterMember member : earlier.members()) {
            free = free.without(member.shares());
            addIfUnknown(member.away(State.UNRESTORED, lastHeard.applyAsLong(member)));
        }
        // Nobody can have taken a free share during a hold.
        if (!free.isEmpty()
                && !earlier.members().isEmpty()
                && now >= earlier.recovery().holdUntil()) {
            long since = lastHeard.applyAsLong(earlier.members().get(0));
            addIfUnknown(new RosterMember(PLACEHOLDER, State.UNRESTORED, ShareSet.NONE, since));
        }
        Stream.concat(
                        earlier.orphanedGrants().stream(),
                        Stream.ofNullable(earlier.recovery().gap()))
                .forEach(this::addOrphaned);
    }

    private void addIfUnknown(RosterMember member) {
        if (indexOf(member.identity()) < 0) {
            members.add(member);
        }
    }

    /** Marks the seats whose acknowledgement is a lease old. They keep every share that they may believe they hold. */
    public void markAbsent(RosterStore.Reply reply, ReplicaIdentity self) {
        if (indexOf(PLACEHOLDER) >= 0 && !othersMayStillReconnect()) {
            free(members.get(indexOf(PLACEHOLDER)));
        }
        for (int i = 0; i < members.size(); i++) {
            RosterMember member = members.get(i);
            long heard = reply.ack(member).at();
            if (member.is(State.PRESENT)
                    && !member.identity().equals(self)
                    && Math.max(heard, member.since()) + Roster.LEASE <= now) {
                members.set(i, member.away(State.ABSENT, heard > 0 ? heard + Roster.LEASE : member.since()));
                barrier = true;
            }
        }
    }

    /**
     * Seats a replica that has written back, in place of its earlier incarnations.
     *
     * @param reconnectedAt when it last came back from an outage; a seat from before that is renewed
     * @return false while a present seat has the same id
     */
    public boolean join(ReplicaIdentity self, long reconnectedAt) {
        List<RosterMember> sameId = members.stream()
                .filter(member -> member.identity().id().equals(self.id())
                        && !member.identity().equals(self))
                .toList();
        if (indexOf(self) < 0 && sameId.stream().anyMatch(member -> member.is(State.PRESENT))) {
            return false;
        }
        // Freeing an unrestored seat writes off all unclaimed shares, so the others get time to claim theirs first.
        boolean wait = othersMayStillReconnect() && count(State.UNRESTORED) > 1;
        sameId.stream().filter(member -> !(member.is(State.UNRESTORED) && wait)).forEach(this::free);
        int index = indexOf(self);
        RosterMember own = index < 0 ? null : members.get(index);
        if (own == null) {
            members.add(new RosterMember(self, State.PRESENT, ShareSet.NONE, now));
        } else if (!own.is(State.PRESENT) || own.since() < reconnectedAt) {
            ShareSet shares = own.is(State.UNRESTORED) ? ShareSet.NONE : own.shares();
            members.set(index, new RosterMember(self, State.PRESENT, shares, now));
        }
        return true;
    }

    /** Records the present seats as this seat's quorum, and returns them; none if it is not present itself. */
    public List<ReplicaIdentity> recordQuorum(ReplicaIdentity self) {
        if (!has(self, State.PRESENT)) {
            return List.of();
        }
        List<ReplicaIdentity> present = members.stream()
                .filter(member -> member.is(State.PRESENT))
                .map(RosterMember::identity)
                .toList();
        int index = indexOf(self);
        members.set(
                index,
                members.get(index)
                        .withQuorum(present.stream()
                                .map(ReplicaIdentity::incarnation)
                                .toList()));
        return present;
    }

    /** Frees the seat of a dead replica. Whatever it may have used of its shares stays on record. */
    public void free(RosterMember dead) {
        int index = indexOf(dead.identity());
        if (index < 0 || members.get(index).is(State.PRESENT)) {
            return;
        }
        members.remove(index);
        boolean lost = dead.is(State.UNRESTORED);
        ShareSet shares = lost ? unclaimed : dead.shares();
        // Only a gap is lost and has all shares, so any other such period is recorded as two halves.
        int parts = lost && shares.equals(ShareSet.ALL) ? 2 : 1;
        for (int part = 0; part < parts; part++) {
            addOrphaned(new OrphanedGrants(shares.partition(part, parts), dead.since(), now, lost));
        }
        if (lost && gap != null) {
            addOrphaned(gap);
        }
    }

    public void leave(ReplicaIdentity self) {
        members.removeIf(member -> member.identity().equals(self));
    }

    /** Gives up the shares that are due to others, and takes those due to this seat that nobody holds. */
    public void rebalance(ReplicaIdentity self) {
        if (!has(self, State.PRESENT) || now < base.recovery().holdUntil()) {
            return;
        }
        ShareSet shares = sharesDueTo(self);
        for (RosterMember other : members) {
            if (other.is(State.PRESENT) && !other.identity().equals(self)) {
                shares = shares.without(other.shares());
            }
        }
        int index = indexOf(self);
        members.set(index, members.get(index).withShares(shares));
    }

    /** The shares that a present seat holds once every seat has rebalanced. */
    public ShareSet sharesDueTo(ReplicaIdentity self) {
        int position = 0;
        for (RosterMember member : members) {
            if (member.is(State.PRESENT) && member.identity().id().compareTo(self.id()) < 0) {
                position++;
            }
        }
        ShareSet available =
                ShareSet.ALL.without(Roster.sharesOf(members, State.ABSENT)).without(unclaimed());
        return available.partition(position, Math.max(1, count(State.PRESENT)));
    }

    /** An unrestored replica is alive, so claims go on waiting for its write-back. */
    public void extendRestoreWait() {
        if (awaitRestoreUntil - now < RESTORE_WAIT / 2) {
            awaitRestoreUntil = now + RESTORE_WAIT;
        }
    }

    public void forgetOrphanedGrantsBefore(long time) {
        orphanedGrants.removeIf(grants -> grants.to() < time);
    }

    /** The earliest time from which some use of a share is unaccounted for; now, if there is none. */
    public long unaccountedSince() {
        long earliest = gap == null ? now : Math.min(now, gap.from());
        for (RosterMember member : members) {
            earliest = member.is(State.PRESENT) ? earliest : Math.min(earliest, member.since());
        }
        for (OrphanedGrants grants : orphanedGrants) {
            earliest = Math.min(earliest, grants.from());
        }
        return earliest;
    }

    public boolean hasAttachment(String field) {
        return attachments.containsKey(field);
    }

    /** Stores a feature's JSON value beside the roster's own fields. */
    public void attach(String field, Object value) {
        attachments = new JsonObject(new LinkedHashMap<>(attachments.getMap())).put(field, value);
    }

    /** The changed roster, or null if nothing has changed. */
    public @Nullable Roster proposal() {
        boolean same = members.equals(base.members())
                && orphanedGrants.equals(base.orphanedGrants())
                && attachments.equals(base.attachments())
                && recovery().equals(base.recovery());
        return same ? null : build();
    }

    /** The next version of the roster. */
    public Roster build() {
        long version = base.version() + 1;
        return new Roster(
                base.epoch(),
                version,
                barrier ? version : base.barrier(),
                base.server(),
                base.informed(),
                recovery(),
                List.copyOf(members),
                List.copyOf(orphanedGrants),
                attachments);
    }

    private RecoveryState recovery() {
        return new RecoveryState(
                base.recovery().holdUntil(), awaitRestoreUntil, unclaimed(), inRecovery() ? gap : null);
    }

    private ShareSet unclaimed() {
        return inRecovery() ? unclaimed : ShareSet.NONE;
    }

    private boolean othersMayStillReconnect() {
        return now < base.recovery().holdUntil() + RECONNECT_TIME;
    }

    private boolean inRecovery() {
        return now < base.recovery().holdUntil() || count(State.UNRESTORED) > 0;
    }

    /** Past the bound, the two periods that lie closest together become one. */
    private void addOrphaned(OrphanedGrants grants) {
        if (grants.shares().isEmpty() || grants.to() <= grants.from() || orphanedGrants.contains(grants)) {
            return;
        }
        orphanedGrants.add(grants);
        if (orphanedGrants.size() > MAX_ORPHANED) {
            orphanedGrants.sort(Comparator.comparingLong(OrphanedGrants::to));
            int closest = IntStream.range(0, MAX_ORPHANED)
                    .boxed()
                    .min(Comparator.comparingLong(i -> orphanedGrants.get(i + 1).to()
                            - orphanedGrants.get(i).from()))
                    .orElseThrow();
            OrphanedGrants earlier = orphanedGrants.remove(closest);
            orphanedGrants.set(closest, earlier.mergedInto(orphanedGrants.get(closest)));
        }
    }

    private boolean has(ReplicaIdentity identity, State state) {
        int index = indexOf(identity);
        return index >= 0 && members.get(index).is(state);
    }

    private int count(State state) {
        int count = 0;
        for (RosterMember member : members) {
            count += member.is(state) ? 1 : 0;
        }
        return count;
    }

    private int indexOf(ReplicaIdentity identity) {
        for (int i = 0; i < members.size(); i++) {
            if (members.get(i).identity().equals(identity)) {
                return i;
            }
        }
        return -1;
    }
}
