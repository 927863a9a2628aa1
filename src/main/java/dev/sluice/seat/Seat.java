package dev.sluice.seat;

import dev.sluice.call.Events;
import dev.sluice.call.Loop;
import dev.sluice.redis.Keeper;
import dev.sluice.seat.Member.State;
import io.vertx.core.Future;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * This replica's seat at one upstream. It lives on the coordinator.
 *
 * <p>Two rules make a cut-off replica and Redis agree without talking. The replica uses its share only a lease after
 * the last reply that it got; Redis grants nothing from a lease after the last reply that the replica acknowledged,
 * until the roster withholds its share. And a replica acknowledges nothing until it has written back what it granted
 * itself. Likewise it stops believing in a ticket before it offers it, and starts only after Redis has confirmed it.
 */
public final class Seat {
    /** After so many milliseconds without a heartbeat, a seat is absent. */
    public static final long LEASE = 1000;

    public enum Mode {
        /** Slots come from the shared log. */
        SHARED,
        /** For a moment, slots come from nowhere. */
        SETTLING,
        /** Redis is away, and the replica grants itself its share. */
        SHARE,
        /** Redis is away, and the replica has no share. */
        UNAVAILABLE
    }

    /**
     * What all seats of a process have in common.
     *
     * @param assumedReplicas 0 unless a replica that has never had a seat may take one part in so many
     */
    public record Host(Loop loop, Peers peers, Events events, int assumedReplicas, Supplier<String> uniqueIds) {}

    private final Identity me;
    private final Host host;
    private final Heartbeat heartbeat;
    private final Watch watch;
    private final Bulletin bulletin;
    private final Pauses pauses;
    private final WriteBack writeBack;
    private final Requests requests = new Requests();

    private SeatStore.@Nullable Reply last;
    private @Nullable Roster seated;
    private @Nullable Roster proposal;
    private View view = View.NONE;
    private volatile Tickets tickets = Tickets.NONE;
    private volatile boolean assuming;
    private volatile boolean ready;
    private long offeredAtVersion = -1;
    private long presentAt;
    private boolean open;
    private boolean known;
    private boolean afterOutage;
    private boolean leaving;

    public Seat(String upstream, Identity me, SeatStore store, Host host, List<Keeper> keepers) {
        this.me = me;
        this.host = host;
        heartbeat = new Heartbeat(host.loop(), store, new Pulse());
        watch = new Watch(host.loop(), host.peers(), upstream);
        bulletin = new Bulletin(upstream, me, host.loop(), host.events());
        writeBack = new WriteBack(upstream, keepers, heartbeat);
        pauses = new Pauses(host.loop(), heartbeat::time, () -> {
            heartbeat.hurry();
            writeBack.tenant().seatChanged();
        });
    }

    public void serve(Tenant tenant) {
        writeBack.serve(tenant);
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
        boolean hasShare = !leaving && (seated == null ? host.assumedReplicas() > 0 : !tickets.isEmpty());
        if (!hasShare || (seated != null && !watch.shareIsSafe())) {
            return heartbeat.lapsed() || seated == null ? Mode.UNAVAILABLE : Mode.SETTLING;
        }
        return heartbeat.lapsed() ? Mode.SHARE : Mode.SETTLING;
    }

    /** Whether the last heartbeat failed. */
    public boolean failing() {
        return heartbeat.failing();
    }

    /** Whether it has lost Redis for longer than a lease, and not yet got it back. Any thread may ask. */
    public boolean cutOff() {
        return bulletin.cutOff();
    }

    /** This replica's part of every limit, from 0 to 1. */
    public double fraction() {
        return assuming ? 1.0 / host.assumedReplicas() : tickets.fraction();
    }

    public View view() {
        return view;
    }

    /** This replica's part of {@code amount}. Any thread may ask. */
    public long share(long amount) {
        return assuming ? Math.max(0, amount) / host.assumedReplicas() : tickets.of(amount);
    }

    /** Whether the share rests on {@code SLUICE_ASSUME_REPLICAS}, with nothing known of the past. */
    public boolean assuming() {
        return assuming;
    }

    /** The local time until which Redis may have granted this seat's share to others. */
    public long unseenUntil() {
        return heartbeat.heardAt() + LEASE;
    }

    public StoreTime time() {
        return heartbeat.time();
    }

    public Identity identity() {
        return me;
    }

    public Pauses pauses() {
        return pauses;
    }

    /** A script failed or was turned away: ask for nothing more until a heartbeat has shown why. */
    public void doubt() {
        open = false;
        heartbeat.hurry();
    }

    /** Completes with true once Redis has this replica's pauses, or with false if it is away. */
    public Future<Boolean> published() {
        return request(
                draft -> {}, roster -> roster.pauses().merge(pauses.book(), 0).equals(roster.pauses()));
    }

    /** Frees the seats with this id that are away. Completes with false if Redis is. */
    Future<Boolean> free(String id) {
        Supplier<Stream<Member>> dead =
                () -> members().stream().filter(member -> member.who().id().equals(id) && !member.is(State.PRESENT));
        return request(
                draft -> dead.get().forEach(draft::bury),
                roster -> dead.get().findAny().isEmpty());
    }

    /** Gives up the seat if Redis can be told, and stops. */
    public Future<Boolean> leave() {
        leaving = true;
        assuming = false;
        tickets = Tickets.NONE;
        return request(draft -> draft.leave(me), roster -> roster.find(me) == null)
                .onComplete(ignored -> heartbeat.stop());
    }

    /** Whether this replica may claim keys, and ask for slots once Redis is open. */
    boolean inGoodStanding() {
        return known && !leaving && heartbeat.inTouch() && mayAcknowledge();
    }

    boolean ready() {
        return ready;
    }

    Bulletin bulletin() {
        return bulletin;
    }

    public List<Member> members() {
        return seated == null ? List.of() : seated.members();
    }

    private Future<Boolean> request(Consumer<Draft> change, Predicate<Roster> done) {
        heartbeat.hurry();
        return requests.add(change, done, host.loop().millis() + 3 * LEASE);
    }

    private boolean mayAcknowledge() {
        Roster roster = last == null ? null : last.roster();
        Member mine = roster == null ? null : roster.find(me);
        return roster != null
                && roster.equals(seated)
                && mine != null
                && mine.is(State.PRESENT)
                && writeBack.isDone(roster.epoch());
    }

    private boolean isLost(SeatStore.Reply reply) {
        Roster roster = reply.roster();
        if (roster == null || !roster.server().equals(reply.server())) {
            return roster != null || seated != null;
        }
        return seated != null
                && (roster.epoch().equals(seated.epoch()) ? roster.version() < seated.version() : !roster.informed());
    }

    private void adopt(Roster roster, SeatStore.Reply reply) {
        Member mine = roster.find(me);
        boolean firstHand = mine != null && !mine.is(State.UNRESTORED);
        boolean sameEpoch = seated != null && seated.epoch().equals(roster.epoch());
        if (!firstHand && !sameEpoch) {
            return;
        }
        if (!sameEpoch || roster.version() != view.version()) {
            view = View.of(roster, heartbeat.time());
            if (seated != null) {
                bulletin.rosterChanged(seated, roster);
            }
        }
        seated = roster;
        assuming = false;
        // An offer that timed out may still be on its way, for as long as the version that it was made on stands.
        if (!leaving && (!sameEpoch || roster.version() != offeredAtVersion)) {
            tickets = mine == null ? Tickets.NONE : mine.tickets();
            offeredAtVersion = -1;
        }
        if (mine != null && mine.is(State.PRESENT)) {
            presentAt = heartbeat.heardAt();
            watch.present(heartbeat.sentAt());
            // After a loss, only a seat that others remember is waited for.
            known = known
                    || roster.in(State.PRESENT).stream()
                            .allMatch(
                                    seat -> seat.equals(mine) || reply.ack(seat).at() > mine.since());
        }
    }

    private @Nullable Roster propose(Roster roster, SeatStore.Reply reply) {
        Draft draft = new Draft(roster, reply.now());
        draft.callRoll(reply, me);
        watch.overdue(roster).forEach(draft::bury);
        if (watch.awaitedIsAlive(roster)) {
            draft.stayPatient();
        }
        if (seated != null && !seated.epoch().equals(roster.epoch())) {
            draft.restore(me, tickets, seated, rememberedAt(), unseen(reply));
        } else if (!leaving && !draft.sit(me)) {
            bulletin.seatTaken(roster, reply, heartbeat.time().latest(writeBack.startedAt()) + LEASE);
        }
        draft.deal(me);
        draft.forgetEstatesBefore(reply.now() - writeBack.tenant().reach());
        draft.pauses(pauses.book());
        requests.apply(draft);
        ready = ready || (mode() == Mode.SHARED && tickets.equals(draft.due(me)));
        Roster next = draft.proposal();
        Member mine = next == null ? null : next.find(me);
        if (mine != null && !tickets.less(mine.tickets()).isEmpty()) {
            tickets = tickets.within(mine.tickets());
            offeredAtVersion = roster.version();
        }
        return next;
    }

    private long rememberedAt() {
        return heartbeat.time().earliest(presentAt) - LEASE;
    }

    /** The time in which Redis may have granted slots that this replica's copies do not show. */
    private Estate unseen(SeatStore.Reply reply) {
        StoreTime time = heartbeat.time();
        long from = time.earliest(Math.min(presentAt, writeBack.tenant().copiedAt()));
        return new Estate(Tickets.ALL, from, Math.min(reply.now(), time.latest(presentAt + LEASE)), true);
    }

    private void announce() {
        bulletin.standing(mode(), members());
        writeBack.tenant().seatChanged();
    }

    private final class Pulse implements Heartbeat.Owner {
        @Override
        public SeatStore.Beat compose() {
            long heard = last == null ? 0 : last.now();
            Roster offer = proposal;
            proposal = null;
            return new SeatStore.Beat(
                    me.incarnation(),
                    last == null ? null : last.roster(),
                    mayAcknowledge() ? heard : 0,
                    offer,
                    heard + LEASE,
                    Watch.FREE_AFTER + writeBack.tenant().reach());
        }

        @Override
        public boolean heard(SeatStore.Reply reply) {
            Roster roster = reply.roster();
            boolean news = last == null || !Objects.equals(last.roster(), roster);
            last = reply;
            open = reply.open();
            boolean lost = isLost(reply);
            if (lost || roster == null) {
                String epoch = host.uniqueIds().get();
                proposal = lost
                        ? Draft.recovered(epoch, reply, seated, rememberedAt())
                        : Draft.founded(epoch, reply, afterOutage);
                writeBack.forget();
            } else {
                pauses.learn(roster.pauses());
                adopt(roster, reply);
                if (writeBack.ensure(
                        roster.epoch(), seated != null && !seated.epoch().equals(roster.epoch()))) {
                    requests.settle(roster);
                    proposal = propose(roster, reply);
                }
            }
            requests.expire(host.loop().millis());
            announce();
            return proposal != null || news;
        }

        @Override
        public void missed() {
            if (heartbeat.lapsed()) {
                afterOutage = true;
                assuming = seated == null && !leaving && host.assumedReplicas() > 0;
                ready = ready || mode() == Mode.SHARE;
                watch.cutOff(members().stream()
                        .filter(member -> !member.who().equals(me))
                        .toList());
            }
            requests.expire(heartbeat.lapsed() ? Long.MAX_VALUE : host.loop().millis());
            announce();
        }
    }
}
