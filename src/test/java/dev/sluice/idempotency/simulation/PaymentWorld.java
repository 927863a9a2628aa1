package dev.sluice.idempotency.simulation;

import dev.sluice.core.Message;
import dev.sluice.idempotency.durable.SimulatedPostgres;
import dev.sluice.testing.FakeLoop;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Replicas, their stores, a partner and its orders, on one fake clock. */
final class PaymentWorld {
    static final int HOSTS = 4;

    private final FakeLoop loop = new FakeLoop();
    private final SplittableRandom random;
    private final Safeguard removed;
    private final FaultyRedis redis;
    private final SimulatedPostgres postgres = new SimulatedPostgres(loop);
    private final BookingPartner partner;
    private final FleetKnowledge knowledge = new FleetKnowledge(this);
    private final PaymentReplica[] replicas = new PaymentReplica[HOSTS];
    private final List<HostNetwork> networks =
            Stream.generate(HostNetwork::new).limit(HOSTS).toList();
    private final List<Order> orders = new ArrayList<>();
    private final Map<String, Order> byRecordKey = new HashMap<>();
    private final List<String> violations = new ArrayList<>();
    private final StringBuilder story = new StringBuilder();
    private boolean calm;
    private boolean replacedReplicas;
    private int ids;

    PaymentWorld(long seed, Safeguard removed) {
        this.random = new SplittableRandom(seed);
        this.removed = removed;
        redis = new FaultyRedis(loop, random.nextInt(3) > 0);
        partner = new BookingPartner(this);
        tick();
    }

    /** Starts a process on a host, unless one runs there. */
    void start(int host, PaymentReplica.Setup setup) {
        if (replicas[host] == null || replicas[host].process().dead()) {
            replacedReplicas |= replicas[host] != null;
            replicas[host] = new PaymentReplica(this, "r" + host, networks.get(host), setup);
            note(replicas[host] + " starts");
        }
    }

    /** Null if nothing has run there. */
    PaymentReplica replica(int host) {
        return replicas[host];
    }

    /** Those that are alive. */
    List<PaymentReplica> replicas() {
        return Stream.of(replicas)
                .filter(replica -> replica != null && !replica.process().dead())
                .toList();
    }

    boolean hasLostReplicas() {
        return replacedReplicas
                || Stream.of(replicas)
                        .anyMatch(
                                replica -> replica != null && replica.process().dead());
    }

    Order newOrder(PaymentRoute route) {
        Order order = new Order(this, "k" + orders.size(), route);
        orders.add(order);
        byRecordKey.put(FaultyRedis.RECORD_PREFIX + order.recordId(), order);
        return order;
    }

    /** The order that a payment, an ask or a cancel is about. */
    Order order(Message request) {
        String key = Objects.requireNonNullElse(request.headers().get("Idempotency-Key"), request.path());
        return orders.get(Integer.parseInt(key.substring(key.lastIndexOf('k') + 1)));
    }

    Optional<Order> orderStoredAt(String redisKey) {
        return Optional.ofNullable(byRecordKey.get(redisKey));
    }

    void claimRan(PaymentReplica replica, List<String> redisKeys) {
        redisKeys.forEach(key -> orderStoredAt(key).ifPresent(order -> {
            order.claimRan(replica);
            knowledge.claimRan(order, replica);
        }));
    }

    Future<Boolean> hasRedis(String address) {
        PaymentReplica peer = address.isEmpty() ? null : replicas[address.charAt(1) - '0'];
        return peer != null && peer.process().running()
                ? Future.succeededFuture(peer.fleet().seat().hasRedis())
                : Future.failedFuture("no answer");
    }

    /** From now on the partner and the limits cause no trouble. */
    void calmDown() {
        calm = true;
    }

    boolean isCalm() {
        return calm;
    }

    void violate(String what) {
        violations.add(what);
        note("VIOLATION: " + what);
    }

    List<String> violations() {
        return violations;
    }

    void note(String what) {
        story.append(loop.millis()).append(' ').append(what).append('\n');
    }

    String story() {
        return story.toString();
    }

    String uniqueId() {
        return "u" + (1000 + ids++);
    }

    FakeLoop loop() {
        return loop;
    }

    SplittableRandom random() {
        return random;
    }

    Safeguard removed() {
        return removed;
    }

    FaultyRedis redis() {
        return redis;
    }

    SimulatedPostgres postgres() {
        return postgres;
    }

    /** Whether PostgreSQL has the last word, because no live replica does without it. */
    boolean recordsAreInPostgres() {
        return replicas().stream().allMatch(PaymentReplica::usesPostgres);
    }

    HostNetwork network(int host) {
        return networks.get(host);
    }

    BookingPartner partner() {
        return partner;
    }

    FleetKnowledge knowledge() {
        return knowledge;
    }

    List<Order> orders() {
        return orders;
    }

    private void tick() {
        replicas().forEach(replica -> replica.fleet().noteTrouble());
        knowledge.tick();
        loop.schedule(FleetKnowledge.TICK_MILLIS, this::tick);
    }
}
