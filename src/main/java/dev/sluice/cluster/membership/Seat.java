package dev.sluice.cluster.membership;

import dev.sluice.cluster.StateRestorer;
import dev.sluice.cluster.recovery.StateWriteBack;
import dev.sluice.cluster.roster.OrphanedGrants;
import dev.sluice.cluster.roster.RedisClockOffset;
import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.cluster.roster.Roster;
import dev.sluice.cluster.roster.RosterEditor;
import dev.sluice.cluster.roster.RosterMember;
import dev.sluice.cluster.roster.RosterMember.State;
import dev.sluice.cluster.roster.RosterStore;
import dev.sluice.cluster.roster.RosterView;
import dev.sluice.cluster.roster.ShareSet;
import dev.sluice.core.Events;
import dev.sluice.core.Loop;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * This replica's entry in one upstream's roster, and the shares that it holds there. It lives on the coordinator.
 *
 * <p>Three rules keep a cut-off replica and Redis in agreement although they cannot talk:
 *
 * <ul>
 *   <li>The replica uses its share only from a lease after the last reply that it got. Redis closes a lease after the
 *       last reply that the replica acknowledged, until the roster withholds that share.
 *   <li>The replica acknowledges nothing until it has written back what it did alone.
 *   <li>It stops using a share before it offers to give it up, and starts only after Redis has confirmed it.
 * </ul>
 */
public final class Seat {
    /** See {@link Roster#LEASE}. */
    public static final long LEASE = Roster.LEASE;

    /** Where the replica's features get their allowance from. The status shows these names. */
    public enum Mode {
        /** From the state in Redis. */
        SHARED,
        /** From nowhere, for the moment that it takes the replicas to agree. */
        SETTLING,
        /** Redis is away, and the replica uses its share. */
        SHARE,
        /** Redis is away, and the replica has no share. */
        UNAVAILABLE
    }

    /**
     * What all seats of a process have in common.
     *
     * @param assumedReplicas 0 unless a replica that has never had a seat may take one part in so many
     */
    public record Environment(Loop loop, Peers peers, Events events, int assumedReplicas, Supplier<String> uniqueIds) {}

    private final ReplicaIdentity self;
    private final Environment environment;
    private final Heartbeat heartbeat;
    private final SeatTimeouts timeouts;
    private final SeatEvents events;
    private final StateWriteBack writeBack;
    private final LostReplicas lostReplicas;
    private final PendingRosterChanges pendingChanges = new PendingRosterChanges();
    private final List<SeatListener> listeners = new ArrayList<>();
    private final List<RosterAttachment> attachments = new ArrayList<>();
    private final long openedAt;

    private Consumer<String> onLostReplica = id -> {};
    private RosterStore.@Nullable Reply lastReply;
    private @Nullable Roster proposal;

    /** The last roster of the epoch in which this replica has, or last had, a seat. */
    private volatile @Nullable Roster adopted;

    private volatile RosterView view = RosterView.NONE;
    private volatile ShareSet shares = ShareSet.NONE;
    private volatile boolean assuming;
    private volatile boolean ready;
    private String rolledBackEpoch = "";
    private long offeredAtVersion = -1;
    private long presentAt;
    private long reconnectedAt;
    private boolean open;
    private boolean knownToPeers;
    private boolean lostRedis;
    private boolean sawOutage;
    private boolean leaving;

    public Seat(
            String upstream,
            ReplicaIdentity self,
            RosterStore store,
            Environment environment,
            List<StateRestorer> restorers) {
        this.self = self;
        this.environment = environment;
        heartbeat = new Heartbeat(environment.loop(), store, new HeartbeatHandler());
        timeouts = new SeatTimeouts(environment.loop(), environment.peers(), upstream, self);
        events = new SeatEvents(upstream, self, environment.loop(), environment.events());
        writeBack = new StateWriteBack(upstream, restorers, heartbeat::session, heartbeat::hurry);
        lostReplicas = new LostReplicas(self);
        openedAt = environment.loop().millis();
    }

    /** Call it before the seat starts. */
    public void addListener(SeatListener listener) {
        listeners.add(listener);
    }

    /** Call it before the seat starts. */
    public void addAttachment(RosterAttachment attachment) {
        attachments.add(attachment);
    }

    /** Gives {@code listener} the id of each replica that {@link LostReplicas} finds. Call it before the seat starts. */
    void onLostReplica(Consumer<String> listener) {
        onLostReplica = listener;
    }

    public void start() {
        heartbeat.start();
    }

    public Mode mode() {
        if (open && inGoodStanding()) {
            return Mode.SHARED;
        }
        if (!heartbeat.failing()) {
            return Mode.SETTLING;
        }
        boolean hasShare = !leaving && (adopted == null ? environment.assumedReplicas() > 0 : !shares.isEmpty());
        if (!hasShare || (adopted != null && !timeouts.shareIsSafe())) {
            return heartbeat.lapsed() || adopted == null ? Mode.UNAVAILABLE : Mode.SETTLING;
        }
        return heartbeat.lapsed() ? Mode.SHARE : Mode.SETTLING;
    }

    /** Whether the last heartbeat failed. */
    public boolean failing() {
        return heartbeat.failing();
    }

    /** What this replica tells a peer that asks. After saying no, it renews its seat when Redis is back. */
    public boolean hasRedis() {
        return !lostRedis;
    }

    /** Whether it has lost Redis for longer than a lease, and is not yet using it again. Any thread may ask. */
    public boolean cutOff() {
        return events.cutOff();
    }

    /** This replica's part of any amount, from 0 to 1. */
    public double fraction() {
        return assuming ? 1.0 / environment.assumedReplicas() : shares.fraction();
    }

    /** Any thread may ask. */
    public RosterView view() {
        return view;
    }

    /** This replica's part of {@code amount}. Any thread may ask. */
    public long share(long amount) {
        return assuming ? Math.max(0, amount) / environment.assumedReplicas() : shares.of(amount);
    }

    /** Whether the share rests on {@code SLUICE_ASSUME_REPLICAS}, with nothing known of the past. */
    public boolean assuming() {
        return assuming;
    }

    /** The local time until which Redis may have stayed open without withholding this seat's share. */
    public long unseenUntil() {
        return heartbeat.heardAt() + LEASE;
    }

    public RedisClockOffset time() {
        return heartbeat.time();
    }

    public ReplicaIdentity identity() {
        return self;
    }

    /** Any thread may ask. */
    public List<RosterMember> members() {
        Roster roster = adopted;
        return roster == null ? List.of() : roster.members();
    }

    /** A script failed or was turned away. The seat counts as closed until a heartbeat has shown why. */
    public void recheck() {
        open = false;
        heartbeat.hurry();
    }

    /** Brings the next heartbeat forward, as when an attachment has changed. */
    public void hurry() {
        heartbeat.hurry();
    }

    /** Completes with true once the stored roster passes a test, or with false if Redis is away. */
    public Future<Boolean> awaitRoster(Predicate<Roster> test) {
        return request(editor -> {}, test);
    }

    /** Gives up the seat if Redis can be told, and stops. */
    public Future<Boolean> leave() {
        leaving = true;
        assuming = false;
        shares = ShareSet.NONE;
        return request(editor -> editor.leave(self), roster -> roster.find(self) == null)
                .onComplete(ignored -> heartbeat.stop());
    }

    /** Whether this replica may run claims, and use the shared state once Redis is open. */
    public boolean inGoodStanding() {
        return knownToPeers && !leaving && heartbeat.inContact() && mayAcknowledge();
    }

    /** Whether the seat has ever held its full share. It cannot before the first write-back has succeeded. */
    public boolean ready() {
        return ready;
    }

    /** Frees the seats with this id that are away. Completes with false if Redis is away. */
    Future<Boolean> free(String id) {
        Supplier<Stream<RosterMember>> dead = () ->
                members().stream().filter(member -> member.identity().id().equals(id) && !member.is(State.PRESENT));
        return request(
                editor -> dead.get().forEach(editor::free),
                roster -> dead.get().findAny().isEmpty());
    }

    SeatEvents events() {
        return events;
    }

    private Future<Boolean> request(Consumer<RosterEditor> change, Predicate<Roster> done) {
        heartbeat.hurry();
        return pendingChanges.add(change, done, environment.loop().millis() + 3 * LEASE);
    }

    private boolean mayAcknowledge() {
        Roster roster = lastReply == null ? null : lastReply.roster();
        RosterMember own = roster == null ? null : roster.find(self);
        return roster != null
                && Objects.equals(roster, adopted)
                && own != null
                && own.is(State.PRESENT)
                && own.since() >= reconnectedAt
                && writeBack.isDone(roster.epoch());
    }

    private boolean showsLoss(RosterStore.Reply reply) {
        Roster roster = reply.roster();
        Roster known = adopted;
        if (roster == null || reply.damaged() || !roster.server().equals(reply.server())) {
            return roster != null || known != null;
        }
        return known != null
                && (roster.epoch().equals(known.epoch()) ? roster.version() < known.version() : !roster.informed());
    }

    private void adopt(Roster roster, RosterStore.Reply reply) {
        Roster before = adopted;
        RosterMember own = roster.find(self);
        boolean sameEpoch = before != null && before.epoch().equals(roster.epoch());
        if (!sameEpoch && (own == null || own.is(State.UNRESTORED))) {
            return;
        }
        if (!sameEpoch || roster.version() != view.version()) {
            view = RosterView.of(roster, heartbeat.time());
            if (before != null) {
                events.rosterChanged(before, roster);
            }
        }
        adopted = roster;
        assuming = false;
        // An offer to give up shares that timed out may still land, for as long as the version it was made on stands.
        if (!leaving && (!sameEpoch || roster.version() != offeredAtVersion)) {
            shares = own == null ? ShareSet.NONE : own.shares();
            offeredAtVersion = -1;
        }
        if (own != null && own.is(State.PRESENT)) {
            presentAt = heartbeat.heardAt();
            timeouts.presentAt(heartbeat.sentAt());
            // After a loss the replicas wait only for seats that they remember, so a new seat is unused until they do.
            knownToPeers = knownToPeers
                    || roster.in(State.PRESENT).stream()
                            .allMatch(
                                    peer -> peer.equals(own) || reply.ack(peer).at() > own.since());
            attachments.forEach(attachment -> attachment.learnedByAll(reply.versionKnownToAll()));
        }
    }

    private Roster startEpoch(RosterStore.Reply reply, boolean lost) {
        String epoch = environment.uniqueIds().get();
        RosterEditor editor = lost
                ? RosterEditor.recovering(epoch, reply, adopted, rememberedAt())
                : RosterEditor.founding(epoch, reply, sawOutage);
        attachments.forEach(attachment -> attachment.attachTo(editor));
        writeBack.invalidate();
        return editor.build();
    }

    private @Nullable Roster follow(Roster roster, RosterStore.Reply reply) {
        adopt(roster, reply);
        boolean lost = adopted != null && !adopted.epoch().equals(roster.epoch());
        Supplier<Future<?>> listenersWriteBack = () -> Future.join(listeners.stream()
                .map(listener -> listener.writeBack(roster.epoch(), lost))
                .toList());
        RosterEditor editor = new RosterEditor(roster, reply.now());
        if (writeBack.ensure(roster.epoch(), lost, listenersWriteBack)) {
            pendingChanges.settle(roster);
            return propose(editor, roster, reply);
        }
        RosterMember own = roster.find(self);
        if (own != null && own.is(State.UNRESTORED)) {
            // A long write-back must not look like a dead replica, whose records claims stop waiting for.
            editor.extendRestoreWait();
            return editor.proposal();
        }
        return null;
    }

    private @Nullable Roster propose(RosterEditor editor, Roster roster, RosterStore.Reply reply) {
        editor.markAbsent(reply, self);
        timeouts.overdue(roster, reply).forEach(editor::free);
        if (timeouts.unrestoredIsAlive(roster)) {
            editor.extendRestoreWait();
        }
        Roster remembered = adopted;
        if (remembered != null && !remembered.epoch().equals(roster.epoch())) {
            editor.restore(self, shares, remembered, rememberedAt(), unseen(reply));
        } else if (!leaving && !editor.join(self, reconnectedAt)) {
            events.idInUse(roster, reply, heartbeat.time().latest(openedAt) + LEASE);
        }
        editor.rebalance(self);
        editor.forgetOrphanedGrantsBefore(reply.now() - retention());
        pendingChanges.apply(editor);
        timeouts.recordQuorum(editor, roster, reply);
        attachments.forEach(attachment -> attachment.attachTo(editor));
        ready = ready || (mode() == Mode.SHARED && shares.equals(editor.sharesDueTo(self)));
        Roster next = editor.proposal();
        RosterMember own = next == null ? null : next.find(self);
        if (own != null && !shares.without(own.shares()).isEmpty()) {
            shares = shares.intersection(own.shares());
            offeredAtVersion = roster.version();
        }
        return next;
    }

    private long retention() {
        long longest = 0;
        for (SeatListener listener : listeners) {
            longest = Math.max(longest, listener.retention());
        }
        return longest;
    }

    private long rememberedAt() {
        return heartbeat.time().earliest(presentAt) - LEASE;
    }

    /** The time in which Redis may have been open after this replica's snapshots were taken. */
    private OrphanedGrants unseen(RosterStore.Reply reply) {
        RedisClockOffset time = heartbeat.time();
        long snapshotAt = listeners.stream().mapToLong(SeatListener::snapshotAt).reduce(presentAt, Math::min);
        return new OrphanedGrants(
                ShareSet.ALL, time.earliest(snapshotAt), Math.min(reply.now(), time.latest(presentAt + LEASE)), true);
    }

    private void notifyListeners() {
        events.modeIs(mode(), members());
        listeners.forEach(SeatListener::seatChanged);
    }

    private final class HeartbeatHandler implements Heartbeat.Handler {
        @Override
        public RosterStore.Beat nextBeat() {
            long heard = lastReply == null ? 0 : lastReply.now();
            Roster offer = proposal;
            proposal = null;
            return new RosterStore.Beat(
                    self.incarnation(),
                    lastReply == null ? null : lastReply.roster(),
                    mayAcknowledge() ? heard : 0,
                    offer,
                    heard + LEASE,
                    ReplicaIdentity.DEFAULT_SEAT_TIMEOUT + retention());
        }

        @Override
        public boolean onReply(RosterStore.Reply reply) {
            Roster roster = reply.roster();
            boolean changed = lastReply == null || !Objects.equals(lastReply.roster(), roster);
            if (roster != null && !changed && forgetsAnAck(roster, reply)) {
                rolledBackEpoch = roster.epoch();
            }
            boolean lost = showsLoss(reply) || (roster != null && roster.epoch().equals(rolledBackEpoch));
            lastReply = reply;
            open = reply.open() && !lost;
            reconnectedAt = lostRedis ? reply.now() : reconnectedAt;
            lostRedis = false;
            if (roster != null) {
                attachments.forEach(attachment -> attachment.learn(roster, reply.now()));
            }
            proposal = lost || roster == null ? startEpoch(reply, lost) : follow(roster, reply);
            pendingChanges.expire(environment.loop().millis());
            lostReplicas.after(reply).forEach(onLostReplica);
            notifyListeners();
            return proposal != null || changed;
        }

        @Override
        public void onFailure() {
            lostReplicas.heartbeatFailed();
            if (heartbeat.lapsed()) {
                lostRedis = true;
                sawOutage = true;
                assuming = adopted == null && !leaving && environment.assumedReplicas() > 0;
                ready = ready || mode() == Mode.SHARE;
                timeouts.cutOff(members().stream().map(RosterMember::identity).toList());
            }
            pendingChanges.expire(
                    heartbeat.lapsed() ? Long.MAX_VALUE : environment.loop().millis());
            notifyListeners();
        }

        /** Under one roster acknowledgements only advance, so an older one shows that Redis has gone back in time. */
        private boolean forgetsAnAck(Roster roster, RosterStore.Reply reply) {
            RosterStore.Reply before = lastReply;
            return before != null
                    && roster.members().stream()
                            .anyMatch(member ->
                                    reply.ack(member).at() < before.ack(member).at());
        }
    }
}
