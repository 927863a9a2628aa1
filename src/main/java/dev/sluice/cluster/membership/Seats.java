package dev.sluice.cluster.membership;

import dev.sluice.cluster.Fleet;
import dev.sluice.cluster.StateRestorer;
import dev.sluice.cluster.recovery.EpochFence;
import dev.sluice.cluster.roster.HeartbeatBatches;
import dev.sluice.cluster.roster.MemoryRosterStore;
import dev.sluice.cluster.roster.RedisInstance;
import dev.sluice.cluster.roster.RedisRosterStore;
import dev.sluice.cluster.roster.Roster;
import dev.sluice.cluster.roster.RosterEditor;
import dev.sluice.cluster.roster.RosterMember;
import dev.sluice.cluster.roster.RosterStore;
import dev.sluice.core.Coordinator;
import dev.sluice.core.Events;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisFull;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisLinks;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.status.SeatStatus;
import dev.sluice.status.StatusReporter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.redis.client.Response;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** This replica's seats, one for each upstream. */
@Singleton
public final class Seats implements Fleet, StatusReporter {
    private static final RedisInstance MEMORY = new RedisInstance("memory", "0");

    /** What came of freeing a seat. */
    public enum Freeing {
        FREED,
        NO_SUCH_SEAT,
        STILL_PRESENT,
        REDIS_AWAY
    }

    private final Coordinator coordinator;
    private final RedisLinks links;
    private final LocalReplica replica;
    private final Seat.Environment environment;
    private final LongSupplier memoryClock;
    private final Map<String, Seat> seats = new ConcurrentHashMap<>();
    private final List<StateRestorer> restorers = new CopyOnWriteArrayList<>();
    private final List<Consumer<String>> rosterListeners = new CopyOnWriteArrayList<>();
    private final List<BiConsumer<String, String>> lostReplicaListeners = new CopyOnWriteArrayList<>();
    private final EpochFence fence = new EpochFence();
    private final @Nullable HeartbeatBatches heartbeats;
    private volatile boolean ready;

    @Inject
    Seats(
            Coordinator coordinator,
            RedisLinks links,
            LocalReplica replica,
            PeerClient peers,
            Events events,
            MeterRegistry registry) {
        this.coordinator = coordinator;
        this.links = links;
        this.replica = replica;
        RedisLink link = links.state();
        heartbeats = link == null ? null : new HeartbeatBatches(link, coordinator::execute);
        environment = new Seat.Environment(coordinator, peers, events, replica.assumedReplicas(), Seats::uniqueId);
        long origin = coordinator.epochMillis() - coordinator.millis();
        memoryClock = () -> origin + coordinator.millis();
        for (RosterMember.State state : RosterMember.State.values()) {
            Gauge.builder(
                            "sluice.seats",
                            () -> replicas().values().stream()
                                    .filter(member -> member.is(state))
                                    .count())
                    .description("Replicas that have a seat, as this one sees them")
                    .tag("state", name(state))
                    .register(registry);
        }
        FunctionCounter.builder(
                        "sluice.state.losses",
                        seats,
                        all -> all.values().stream()
                                .mapToLong(seat -> seat.events().losses())
                                .max()
                                .orElse(0))
                .description("Times that this replica has written back to a Redis that had lost state")
                .register(registry);
    }

    /**
     * Takes a seat at an upstream. On the coordinator. The first heartbeat follows in a later task, so the caller can
     * add listeners and attachments until this one ends.
     */
    public Seat open(String upstream) {
        RosterStore store = heartbeats == null
                ? new MemoryRosterStore(memoryClock, MEMORY)
                : new RedisRosterStore(heartbeats, upstream);
        Seat seat = new Seat(upstream, replica.newIncarnation(uniqueId()), store, environment, restorers);
        seat.addAttachment(new RosterAttachment() {
            @Override
            public void learn(Roster roster, long now) {
                rosterListeners.forEach(listener -> listener.accept(upstream));
            }

            @Override
            public void attachTo(RosterEditor editor) {}
        });
        seat.onLostReplica(id -> lostReplicaListeners.forEach(listener -> listener.accept(upstream, id)));
        seats.put(upstream, seat);
        links.tried().onComplete(ignored -> coordinator.execute(seat::start));
        return seat;
    }

    public void close(String upstream) {
        Optional.ofNullable(seats.remove(upstream)).ifPresent(Seat::leave);
    }

    /** How many upstreams this replica has a seat at. */
    public int count() {
        return seats.size();
    }

    /** What stands in for Redis's clock on a single node. */
    public LongSupplier memoryClock() {
        return memoryClock;
    }

    /** Whether this replica is in touch with Redis, and so could free the seat of one that is not. */
    public boolean hasRedis(String upstream) {
        Seat seat = seats.get(upstream);
        return seat != null && seat.hasRedis();
    }

    /** Frees a dead replica's seats. On the coordinator. */
    public Future<Freeing> free(String id) {
        List<Seat> all = List.copyOf(seats.values());
        List<RosterMember> found = all.stream()
                .flatMap(seat -> seat.members().stream())
                .filter(member -> member.identity().id().equals(id))
                .toList();
        if (all.stream().anyMatch(Seat::failing)) {
            return Future.succeededFuture(Freeing.REDIS_AWAY);
        }
        if (found.isEmpty() || found.stream().anyMatch(member -> member.is(RosterMember.State.PRESENT))) {
            return Future.succeededFuture(found.isEmpty() ? Freeing.NO_SUCH_SEAT : Freeing.STILL_PRESENT);
        }
        List<Future<Boolean>> freed = all.stream().map(seat -> seat.free(id)).toList();
        return Future.all(freed)
                .map(done -> freed.stream().allMatch(Future::result) ? Freeing.FREED : Freeing.REDIS_AWAY);
    }

    @Override
    public String replicaId() {
        return replica.id();
    }

    @Override
    public boolean ready() {
        // An upstream that a reload adds must not take a serving replica out of service.
        if (!ready
                && (links.state() == null
                        || (!seats.isEmpty() && seats.values().stream().allMatch(Seat::ready)))) {
            ready = true;
        }
        return ready;
    }

    @Override
    public long share(String upstream, long total) {
        Seat seat = seats.get(upstream);
        return links.state() == null ? total : seat == null ? 0 : seat.share(total);
    }

    @Override
    public Future<Response> claim(String upstream, LuaScript script, List<String> keys, List<?> arguments) {
        RedisLink link = links.state();
        Seat seat = seats.get(upstream);
        if (link == null || seat == null || !link.available() || !seat.inGoodStanding()) {
            return Future.failedFuture(new RedisNotReady());
        }
        long deadline = seat.time().earliest(coordinator.millis()) + link.deadlineMillis();
        return fence.run(link, upstream, seat.view().epoch(), deadline, script, keys, arguments)
                .onFailure(failure -> {
                    if (!(failure instanceof RedisFull)) {
                        seat.recheck();
                    }
                });
    }

    @Override
    public boolean cutOffWithin(String upstream, long millis) {
        Seat seat = seats.get(upstream);
        return seat != null && seat.events().lastTrouble() > coordinator.millis() - millis;
    }

    @Override
    public boolean hasReleasedReplica(String upstream) {
        Seat seat = seats.get(upstream);
        return seat != null
                && seat.members().stream().anyMatch(member -> member.identity().released());
    }

    @Override
    public boolean hasReplicaWithoutPostgres(String upstream) {
        Seat seat = seats.get(upstream);
        return seat != null
                && seat.members().stream().anyMatch(member -> !member.identity().usesPostgres());
    }

    @Override
    public String epoch(String upstream) {
        Seat seat = seats.get(upstream);
        return seat == null ? "" : seat.view().epoch();
    }

    @Override
    public long redisTime(String upstream) {
        Seat seat = seats.get(upstream);
        return seat == null ? coordinator.epochMillis() : seat.time().earliest(coordinator.millis());
    }

    @Override
    public boolean isRestored(String upstream) {
        Seat seat = seats.get(upstream);
        return seat != null && seat.inGoodStanding();
    }

    @Override
    public void addRestorer(StateRestorer restorer) {
        if (!restorers.contains(restorer)) {
            restorers.add(restorer);
        }
    }

    @Override
    public void onRoster(Consumer<String> listener) {
        rosterListeners.add(listener);
    }

    @Override
    public void onLostReplica(BiConsumer<String, String> listener) {
        lostReplicaListeners.add(listener);
    }

    @Override
    public Future<Void> leave() {
        return Future.join(seats.values().stream().map(Seat::leave).toList()).mapEmpty();
    }

    @Override
    public void report(ReplicaStatus.Builder status) {
        List<SeatStatus> all = new ArrayList<>();
        replicas()
                .forEach((id, member) -> all.add(
                        new SeatStatus(id, name(member.state()), member.shares().fraction(), id.equals(replica.id()))));
        status.replica(replica.id()).seats(all);
    }

    /** Each replica's seat; of several, the one that is furthest from present. */
    private Map<String, RosterMember> replicas() {
        Map<String, RosterMember> replicas = new TreeMap<>();
        seats.values()
                .forEach(seat -> seat.members()
                        .forEach(member -> replicas.merge(
                                member.identity().id(),
                                member,
                                (one, other) -> other.state().compareTo(one.state()) > 0 ? other : one)));
        return replicas;
    }

    private static String name(RosterMember.State state) {
        return state.name().toLowerCase(Locale.ROOT);
    }

    private static String uniqueId() {
        return UUID.randomUUID().toString().substring(24);
    }
}
