package dev.sluice.seat;

import dev.sluice.call.Coordinator;
import dev.sluice.call.Events;
import dev.sluice.call.Reporter;
import dev.sluice.redis.Fleet;
import dev.sluice.redis.Keeper;
import dev.sluice.redis.Link;
import dev.sluice.redis.Links;
import dev.sluice.redis.Script;
import dev.sluice.redis.Unsettled;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.redis.client.Response;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.LongSupplier;

/** This replica's seats, one for each upstream. */
@Singleton
public final class Seats implements Fleet, Reporter {
    private static final Server MEMORY = new Server("memory", "0");

    /** What came of freeing a seat. */
    public enum Freeing {
        FREED,
        NO_SUCH_SEAT,
        STILL_PRESENT,
        REDIS_AWAY
    }

    private final Coordinator coordinator;
    private final Links links;
    private final Replica replica;
    private final Seat.Host host;
    private final LongSupplier memoryClock;
    private final Map<String, Seat> seats = new ConcurrentHashMap<>();
    private final List<Keeper> keepers = new CopyOnWriteArrayList<>();
    private final Fence fence = new Fence();
    private volatile boolean ready;

    @Inject
    Seats(
            Coordinator coordinator,
            Links links,
            Replica replica,
            PeerClient peers,
            Events events,
            MeterRegistry registry) {
        this.coordinator = coordinator;
        this.links = links;
        this.replica = replica;
        host = new Seat.Host(coordinator, peers, events, replica.assumedReplicas(), Seats::uniqueId);
        long origin = coordinator.epochMillis() - coordinator.millis();
        memoryClock = () -> origin + coordinator.millis();
        for (Member.State state : Member.State.values()) {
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
                                .mapToLong(seat -> seat.bulletin().losses())
                                .max()
                                .orElse(0))
                .description("Times that this replica has written back to a Redis that had lost state")
                .register(registry);
    }

    /** Takes a seat at an upstream, for the tenant that {@code furnish} makes. On the coordinator. */
    public <T extends Tenant> T open(String upstream, Function<Seat, T> furnish) {
        Link link = links.state();
        SeatStore store = link == null ? new MemorySeatStore(memoryClock, MEMORY) : new RedisSeatStore(link, upstream);
        Seat seat = new Seat(upstream, new Identity(replica.id(), uniqueId(), replica.address()), store, host, keepers);
        T tenant = furnish.apply(seat);
        seat.serve(tenant);
        seats.put(upstream, seat);
        links.tried().onComplete(ignored -> coordinator.execute(seat::start));
        return tenant;
    }

    public void close(String upstream) {
        Optional.ofNullable(seats.remove(upstream)).ifPresent(Seat::leave);
    }

    /** What stands in for Redis's clock on a single node. */
    public LongSupplier memoryClock() {
        return memoryClock;
    }

    /** Whether this replica is in touch with Redis, and so could free the seat of one that is not. */
    public boolean hasRedis(String upstream) {
        Seat seat = seats.get(upstream);
        return seat != null && !seat.failing();
    }

    /** Frees a dead replica's seats. On the coordinator. */
    public Future<Freeing> free(String id) {
        List<Seat> all = List.copyOf(seats.values());
        List<Member> found = all.stream()
                .flatMap(seat -> seat.members().stream())
                .filter(member -> member.who().id().equals(id))
                .toList();
        if (all.stream().anyMatch(Seat::failing)) {
            return Future.succeededFuture(Freeing.REDIS_AWAY);
        }
        if (found.isEmpty() || found.stream().anyMatch(member -> member.is(Member.State.PRESENT))) {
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
    public Future<Response> claim(String upstream, Script script, List<String> keys, List<?> arguments) {
        Link link = links.state();
        Seat seat = seats.get(upstream);
        if (link == null || seat == null || !link.available() || !seat.inGoodStanding()) {
            return Future.failedFuture(new Unsettled());
        }
        long deadline = seat.time().earliest(coordinator.millis()) + link.deadlineMillis();
        return fence.run(link, upstream, seat.view().epoch(), deadline, script, keys, arguments)
                .onFailure(failure -> seat.doubt());
    }

    @Override
    public boolean cutOffWithin(String upstream, long millis) {
        Seat seat = seats.get(upstream);
        return seat != null && seat.bulletin().lastTrouble() > coordinator.millis() - millis;
    }

    @Override
    public void keep(Keeper keeper) {
        if (!keepers.contains(keeper)) {
            keepers.add(keeper);
        }
    }

    @Override
    public Future<Void> leave() {
        return Future.join(seats.values().stream().map(Seat::leave).toList()).mapEmpty();
    }

    @Override
    public JsonObject report() {
        JsonArray replicas = new JsonArray();
        replicas()
                .forEach((id, member) -> replicas.add(JsonObject.of(
                        "id",
                        id,
                        "state",
                        name(member.state()),
                        "share",
                        member.tickets().fraction(),
                        "self",
                        id.equals(replica.id()))));
        return JsonObject.of("replica", replica.id(), "replicas", replicas);
    }

    /** Each replica's seat; of several, the one that is furthest from present. */
    private Map<String, Member> replicas() {
        Map<String, Member> replicas = new TreeMap<>();
        seats.values()
                .forEach(seat -> seat.members()
                        .forEach(member -> replicas.merge(
                                member.who().id(),
                                member,
                                (one, other) -> other.state().compareTo(one.state()) > 0 ? other : one)));
        return replicas;
    }

    private static String name(Member.State state) {
        return state.name().toLowerCase(Locale.ROOT);
    }

    private static String uniqueId() {
        return UUID.randomUUID().toString().substring(24);
    }
}
