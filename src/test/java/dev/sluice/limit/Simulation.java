package dev.sluice.limit;

import dev.sluice.call.Message;
import dev.sluice.policy.Upstream;
import dev.sluice.seat.Member;
import dev.sluice.seat.View;
import dev.sluice.testing.FakeLoop;
import io.vertx.core.Future;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.Stream;

/** Replicas, a Redis and a partner on one fake clock. The seed decides everything. */
final class Simulation {
    static final int HOSTS = 5;
    static final long RELOAD_TAKES = 2000;

    private static final List<String> MERCHANTS = List.of("a", "b");
    private static final List<Message> MESSAGES =
            MERCHANTS.stream().map(Fixtures::message).toList();

    private final FakeLoop loop = new FakeLoop();
    private final SimulatedRedis redis = new SimulatedRedis(loop);
    private final SimulatedPartner partner = new SimulatedPartner(loop, RELOAD_TAKES);
    private final SimulatedReplica[] replicas = new SimulatedReplica[HOSTS];
    private final List<SimulatedLink.Wire> wires =
            Stream.generate(SimulatedLink.Wire::new).limit(HOSTS).toList();
    private final StringBuilder story = new StringBuilder();
    private final SplittableRandom random;
    private final Caution caution;
    private Upstream upstream;
    private int ids;

    Simulation(long seed, Upstream upstream, Function<Simulation, Caution> caution) {
        this.random = new SplittableRandom(seed);
        this.upstream = upstream;
        this.caution = caution.apply(this);
        partner.agree(upstream);
    }

    /** Starts a process on a host, unless one runs there. */
    void start(int host) {
        if (replicas[host] == null || replicas[host].process().dead()) {
            note("r" + host + " starts");
            replicas[host] = new SimulatedReplica(this, "r" + host, wires.get(host), upstream);
        }
    }

    /** Each replica gets the new policy in its own time. */
    void reload(Upstream newer) {
        upstream = newer;
        partner.agree(newer);
        for (SimulatedReplica replica : replicas) {
            if (replica != null) {
                loop.schedule(random.nextLong(RELOAD_TAKES), () -> replica.reload(upstream));
            }
        }
    }

    /** Offers a burst of calls to every replica, {@code gap} apart on average, for as long as the world runs. */
    void offer(int burst, long gap, long maxWait) {
        for (SimulatedReplica replica : replicas) {
            for (int i = 0;
                    i < burst
                            && replica != null
                            && replica.serving()
                            && replica.process().running();
                    i++) {
                int merchant = random.nextInt(MERCHANTS.size());
                replica.offer(MERCHANTS.get(merchant), MESSAGES.get(merchant), maxWait);
            }
        }
        loop.schedule(random.nextLong(2 * gap), () -> offer(burst, gap, maxWait));
    }

    /** The seats in the roster from which a replica took this view, or none if all have moved on. */
    List<Member> membersOf(View view) {
        return Stream.of(replicas)
                .filter(replica -> replica != null && replica.seat().view().equals(view))
                .findFirst()
                .map(replica -> replica.seat().members())
                .orElse(List.of());
    }

    void runUntil(long time) {
        loop.advance(time - loop.millis());
    }

    Future<Boolean> hasRedis(String address) {
        SimulatedReplica peer = address.isEmpty() ? null : replicas[address.charAt(1) - '0'];
        return peer != null && peer.process().running()
                ? Future.succeededFuture(!peer.seat().failing())
                : Future.failedFuture("no answer");
    }

    void note(String what) {
        story.append(loop.millis()).append(' ').append(what).append('\n');
    }

    /** What happened, for whoever has to understand a failure. */
    String story() {
        return story + Arrays.toString(replicas);
    }

    String uniqueId() {
        return "u" + ids++;
    }

    SimulatedReplica replica(int host) {
        return replicas[host];
    }

    SimulatedLink.Wire wire(int host) {
        return wires.get(host);
    }

    FakeLoop loop() {
        return loop;
    }

    SimulatedRedis redis() {
        return redis;
    }

    SimulatedPartner partner() {
        return partner;
    }

    SplittableRandom random() {
        return random;
    }

    Caution caution() {
        return caution;
    }
}
