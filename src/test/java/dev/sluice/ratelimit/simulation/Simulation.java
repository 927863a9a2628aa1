package dev.sluice.ratelimit.simulation;

import dev.sluice.cluster.StateRestorer;
import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.cluster.roster.RosterMember;
import dev.sluice.cluster.roster.RosterView;
import dev.sluice.core.Message;
import dev.sluice.policy.model.Upstream;
import dev.sluice.ratelimit.LimitFixtures;
import dev.sluice.ratelimit.unseen.UnseenUsage;
import dev.sluice.testing.FakeLoop;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Replicas, a Redis and a partner on one fake clock. The seed decides everything. */
final class Simulation {
    static final int HOSTS = 5;
    static final int MERCHANTS = 2;
    static final long RELOAD_TAKES = 2000;

    private static final List<Message> MESSAGES = IntStream.range(0, MERCHANTS)
            .mapToObj(i -> LimitFixtures.message("shop-" + i))
            .toList();

    private final FakeLoop loop = new FakeLoop();
    private final SimulatedRedis redis = new SimulatedRedis(loop);
    private final SimulatedPartner partner = new SimulatedPartner(loop, RELOAD_TAKES);
    private final SimulatedReplica[] replicas = new SimulatedReplica[HOSTS];
    private final List<SimulatedLink.Wire> wires =
            Stream.generate(SimulatedLink.Wire::new).limit(HOSTS).toList();
    private final StringBuilder story = new StringBuilder();
    private final SplittableRandom random;
    private final UnseenUsage unseen;
    private Upstream upstream;
    private int ids;
    private long seatTimeout = ReplicaIdentity.DEFAULT_SEAT_TIMEOUT;
    private long answerTime;
    private final List<StateRestorer> restorers = new ArrayList<>();

    Simulation(long seed, Upstream upstream, Function<Simulation, UnseenUsage> unseen) {
        this.random = new SplittableRandom(seed);
        this.upstream = upstream;
        this.unseen = unseen.apply(this);
        partner.agree(upstream);
    }

    Simulation(String policy) {
        this(1, LimitFixtures.upstream(policy), any -> new UnseenUsage());
    }

    /** Starts a process on a host, unless one runs there. */
    void start(int host) {
        start(host, false);
    }

    void start(int host, boolean released) {
        if (replicas[host] == null || replicas[host].process().dead()) {
            note("r" + host + " starts" + (released ? " as the release" : ""));
            replicas[host] = new SimulatedReplica(this, "r" + host, wires.get(host), upstream, released);
        }
    }

    /** For the replicas that start from now on. */
    void setSeatTimeout(long millis) {
        seatTimeout = millis;
    }

    long seatTimeout() {
        return seatTimeout;
    }

    /** Makes every answer take so long. At 0, writes and answers take random times, up to the worst allowed. */
    void setAnswerTime(long millis) {
        answerTime = millis;
    }

    long answerTime() {
        return answerTime;
    }

    List<StateRestorer> restorers() {
        return restorers;
    }

    /** Offers evenly spaced calls from now on, to the hosts in turn. The list fills as they are offered. */
    List<SimulatedCall> offerSteadily(
            IntFunction<String> caller, double perSecond, long millis, long maxWait, int... hosts) {
        List<SimulatedCall> calls = new ArrayList<>();
        for (int i = 0; i < perSecond * millis / 1000; i++) {
            Message message = LimitFixtures.message(caller.apply(i));
            int host = hosts[i % hosts.length];
            loop.schedule((long) (i * 1000 / perSecond), () -> calls.add(replicas[host].offer(message, maxWait)));
        }
        return calls;
    }

    void runFor(long millis) {
        loop.advance(millis);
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
            for (int i = 0; i < burst && replica != null && replica.serving(); i++) {
                replica.offer(MESSAGES.get(random.nextInt(MESSAGES.size())), maxWait);
            }
        }
        loop.schedule(random.nextLong(2 * gap), () -> offer(burst, gap, maxWait));
    }

    /** The seats in the roster from which a replica took this view, or none if all have moved on. */
    List<RosterMember> membersOf(RosterView view) {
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
                ? Future.succeededFuture(peer.seat().hasRedis())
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

    UnseenUsage unseen() {
        return unseen;
    }
}
