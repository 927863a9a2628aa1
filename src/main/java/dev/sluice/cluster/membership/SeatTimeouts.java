package dev.sluice.cluster.membership;

import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.cluster.roster.Roster;
import dev.sluice.cluster.roster.RosterEditor;
import dev.sluice.cluster.roster.RosterMember;
import dev.sluice.cluster.roster.RosterStore;
import dev.sluice.core.Clock;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * Decides when another replica's seat may be freed, and until when this replica may use its own share without Redis.
 * Each of two rules has a half on either side, so that a replica always stops before its seat is freed.
 *
 * <p><b>The default rule.</b> A replica frees a seat that it has itself seen away for ten minutes without a break. So
 * a share is safe for nine minutes from when its seat was last present, or every peer said that it had no Redis either.
 *
 * <p><b>The quorum rule</b>, for a seat with a shorter timeout. Its quorum is the seats that were present with it. It
 * is freed once more than half of them have had Redis throughout its timeout. So its share is safe for nine tenths of
 * the timeout from when it was last present, or at least half of them said that they had no Redis. Those two groups
 * always have a member in common, and a replica that says so renews its seat before it counts as having Redis again.
 */
final class SeatTimeouts {
    private static final long DEFAULT = ReplicaIdentity.DEFAULT_SEAT_TIMEOUT;
    private static final long ASK_EVERY = 2000;
    private static final int MAX_QUORUMS = 64;

    private final Clock clock;
    private final Peers peers;
    private final String upstream;
    private final ReplicaIdentity self;
    private final long timeout;
    private final Map<RosterMember, Long> awaySince = new HashMap<>();

    /** Every quorum of this seat that Redis or another replica may still hold, and when it was last proposed. */
    private final Map<List<ReplicaIdentity>, Long> quorums = new LinkedHashMap<>();

    private boolean quorumForgotten;
    private long safeByDefaultAt;
    private long safeByQuorumAt;
    private long nextAskAt;
    private long unrestoredAliveAt = Long.MIN_VALUE;

    SeatTimeouts(Clock clock, Peers peers, String upstream, ReplicaIdentity self) {
        this.clock = clock;
        this.peers = peers;
        this.upstream = upstream;
        this.self = self;
        timeout = self.seatTimeout();
        safeByDefaultAt = clock.millis();
        safeByQuorumAt = safeByDefaultAt;
    }

    void presentAt(long time) {
        safeByDefaultAt = Math.max(safeByDefaultAt, time);
        safeByQuorumAt = Math.max(safeByQuorumAt, time);
    }

    boolean shareIsSafe() {
        long now = clock.millis();
        return now < safeByDefaultAt + safeFor(DEFAULT)
                && (timeout >= DEFAULT || now < safeByQuorumAt + safeFor(timeout));
    }

    /** Publishes this seat's quorum, if its timeout needs one. */
    void recordQuorum(RosterEditor editor, Roster roster, RosterStore.Reply reply) {
        List<ReplicaIdentity> quorum = timeout < DEFAULT ? editor.recordQuorum(self) : List.of();
        if (quorum.isEmpty()) {
            return;
        }
        long now = clock.millis();
        if (editor.proposal() == null
                && reply.versionKnownToAll() >= roster.version()
                && quorum.size() == roster.members().size()) {
            // Every replica knows the current quorum, and a proposal cannot land later than a lease after it was made.
            quorums.values().removeIf(proposedAt -> proposedAt + 2 * Roster.LEASE < now);
            quorumForgotten = false;
        }
        quorums.put(quorum, now);
        if (quorums.size() > MAX_QUORUMS) {
            quorums.remove(quorums.keySet().iterator().next());
            quorumForgotten = true;
        }
    }

    /** This replica has lost Redis. It no longer knows who stays away, and asks its peers before its share expires. */
    void cutOff(List<ReplicaIdentity> others) {
        awaySince.clear();
        long askedAt = clock.millis();
        boolean due = askedAt > safeByDefaultAt + safeFor(DEFAULT) / 2
                || (timeout < DEFAULT && askedAt > safeByQuorumAt + safeFor(timeout) / 3);
        if (!due || !shareIsSafe() || !mayAsk()) {
            return;
        }
        Set<ReplicaIdentity> asked = new LinkedHashSet<>(others);
        quorums.keySet().forEach(asked::addAll);
        asked.remove(self);
        Set<ReplicaIdentity> withoutRedis = new HashSet<>(Set.of(self));
        Runnable judge = () -> {
            // A share that has expired stays so: its seat may have been freed since.
            if (shareIsSafe() && withoutRedis.containsAll(others)) {
                safeByDefaultAt = Math.max(safeByDefaultAt, askedAt);
            }
            if (shareIsSafe() && isHalfOfEveryQuorum(withoutRedis)) {
                safeByQuorumAt = Math.max(safeByQuorumAt, askedAt);
            }
        };
        judge.run();
        ask(asked, (peer, hasRedis) -> {
            if (!hasRedis) {
                withoutRedis.add(peer);
                judge.run();
            }
        });
    }

    /** The seats that have been away for too long. */
    List<RosterMember> overdue(Roster roster, RosterStore.Reply reply) {
        long now = clock.millis();
        awaySince.keySet().retainAll(roster.members());
        List<RosterMember> overdue = new ArrayList<>();
        for (RosterMember member : roster.members()) {
            if (!member.is(RosterMember.State.PRESENT)) {
                long away = now - awaySince.computeIfAbsent(member, first -> now);
                if (away >= member.identity().seatTimeout()
                        && (away >= DEFAULT || quorumAgrees(member, roster, reply))) {
                    overdue.add(member);
                }
            }
        }
        return overdue;
    }

    /** Whether a replica that has yet to write back has lately answered on its admin port. */
    boolean unrestoredIsAlive(Roster roster) {
        if (awaySince.isEmpty()) {
            return false;
        }
        List<ReplicaIdentity> unrestored = roster.in(RosterMember.State.UNRESTORED).stream()
                .map(RosterMember::identity)
                .toList();
        if (!unrestored.isEmpty() && mayAsk()) {
            ask(unrestored, (peer, hasRedis) -> unrestoredAliveAt = clock.millis());
        }
        return !unrestored.isEmpty() && clock.millis() - 2 * ASK_EVERY < unrestoredAliveAt;
    }

    private static boolean quorumAgrees(RosterMember away, Roster roster, RosterStore.Reply reply) {
        if (away.is(RosterMember.State.UNRESTORED)
                && reply.now() < roster.recovery().awaitRestoreUntil()) {
            return false;
        }
        long until = reply.now() - Roster.LEASE;
        long from = until - away.identity().seatTimeout();
        // A released replica does not renew its seat after an outage, so its seat's age proves nothing.
        long keptRedis = roster.in(RosterMember.State.PRESENT).stream()
                .filter(peer -> away.quorum().contains(peer.identity().incarnation())
                        && !peer.identity().released())
                .filter(peer -> peer.since() <= from && reply.ack(peer).at() >= until)
                .count();
        return away.since() <= from && 2 * keptRedis > away.quorum().size();
    }

    private boolean isHalfOfEveryQuorum(Set<ReplicaIdentity> replicas) {
        return !quorumForgotten
                && quorums.keySet().stream()
                        .allMatch(quorum ->
                                2 * quorum.stream().filter(replicas::contains).count() >= quorum.size());
    }

    private void ask(Collection<ReplicaIdentity> replicas, BiConsumer<ReplicaIdentity, Boolean> onAnswer) {
        nextAskAt = clock.millis() + ASK_EVERY;
        replicas.forEach(peer -> peers.hasRedis(peer, upstream).onSuccess(hasRedis -> onAnswer.accept(peer, hasRedis)));
    }

    private boolean mayAsk() {
        return clock.millis() >= nextAskAt;
    }

    private static long safeFor(long seatTimeout) {
        return seatTimeout / 10 * 9;
    }
}
