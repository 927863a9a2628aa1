package dev.sluice.idempotency.simulation;

import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.testing.FakeLoop;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** One seed's run: calls, repeats and operators under overlapping faults, then calm, then one more repeat of every key. */
final class PaymentStorm {
    private static final long START_MILLIS = 800;
    private static final long FAULTS_MILLIS = 12_000;
    private static final long CALLS_MILLIS = 20_000;
    private static final long REST_WITHIN_MILLIS = 120_000;
    private static final int ORDERS = 24;

    private final PaymentWorld world;
    private final SplittableRandom random;
    private final FakeLoop loop;
    private final PaymentFaults faults;
    private final StormMix mix;

    PaymentStorm(long seed, StormMix mix, Safeguard removed) {
        this.mix = mix;
        world = new PaymentWorld(seed, removed);
        random = world.random();
        loop = world.loop();
        faults = new PaymentFaults(world, anyOf(mix.deployments()));
    }

    PaymentWorld run() {
        world.note("INFO is " + (world.redis().allowsInfo() ? "allowed" : "denied"));
        IntStream.range(0, 1 + random.nextInt(3)).forEach(faults::start);
        loop.advance(START_MILLIS);
        scheduleFaults();
        for (int i = 0; i < ORDERS; i++) {
            loop.schedule(random.nextLong(FAULTS_MILLIS), this::placeOrder);
        }
        loop.advance(CALLS_MILLIS);

        world.calmDown();
        world.note("all is calm");
        awaitRest();
        world.orders().forEach(Order::checkAtRest);
        world.orders().stream()
                .flatMap(order -> order.receipts().stream())
                .forEach(receipt -> anyServing().ifPresent(receipt::checkResultOn));
        loop.advance(100);
        world.orders().forEach(order -> pay(order, false));
        loop.advance(1000);
        return world;
    }

    /** Faults come in clusters, since most failures need one to strike during the recovery from another. */
    private void scheduleFaults() {
        List<PaymentFaults.Fault> possible =
                mix.faults().stream().filter(faults::canStrike).toList();
        if (faults.deployment() == Deployment.SWITCH_TO_POSTGRES) {
            loop.schedule(random.nextLong(FAULTS_MILLIS), () -> faults.strike(PaymentFaults.Fault.ROLLOUT));
        }
        long at = 0;
        for (int left = 1 + random.nextInt(7); left > 0; left--) {
            at = random.nextBoolean()
                    ? random.nextLong(FAULTS_MILLIS)
                    : Math.min(FAULTS_MILLIS, at + random.nextLong(1200));
            loop.schedule(at, () -> faults.strike(anyOf(possible)));
        }
    }

    private void placeOrder() {
        Order order = world.newOrder(anyOf(mix.routes()));
        boolean deferred = random.nextInt(4) == 0;
        pay(order, deferred);
        long left = START_MILLIS + CALLS_MILLIS - loop.millis();
        for (int repeats = random.nextInt(4); repeats > 0; repeats--) {
            loop.schedule(
                    random.nextLong(random.nextBoolean() ? 3000 : left),
                    () -> pay(order, deferred && random.nextBoolean()));
        }
        if (deferred && random.nextBoolean()) {
            loop.schedule(
                    random.nextLong(3000),
                    () -> order.receipts().forEach(receipt -> anyServing().ifPresent(receipt::withdrawOn)));
        }
        if (random.nextInt(4) == 0) {
            loop.schedule(random.nextLong(left), () -> anyServing().ifPresent(order::resolveOn));
        }
    }

    private void pay(Order order, boolean deferred) {
        if (order.mayBeRepeated()) {
            anyServing().ifPresent(replica -> replica.pay(order, deferred));
        }
    }

    /** Waits until every fault has ended, a new key is paid, and no order has work left. */
    private void awaitRest() {
        // A switch to PostgreSQL ends only when the last seat without it is freed, and some work waits for that.
        long deadline = loop.millis()
                + REST_WITHIN_MILLIS
                + (faults.deployment() == Deployment.SWITCH_TO_POSTGRES ? ReplicaIdentity.DEFAULT_SEAT_TIMEOUT : 0);
        Order fresh = world.newOrder(PaymentRoute.PLAIN);
        while (loop.millis() < deadline && !(fresh.hasSucceeded() && isAtRest())) {
            if (world.replicas().stream().allMatch(PaymentReplica::isReleased)) {
                // The first release does not reconcile, so one replica is upgraded.
                IntStream.range(0, PaymentWorld.HOSTS)
                        .filter(host -> world.replica(host) == null
                                || world.replica(host).process().dead())
                        .findFirst()
                        .ifPresentOrElse(faults::start, () -> world.replica(0).drain());
            }
            if (!fresh.hasSucceeded() && !fresh.isPending()) {
                fresh = world.newOrder(PaymentRoute.PLAIN);
                pay(fresh, false);
            }
            loop.advance(1000);
        }
        if (!fresh.hasSucceeded()) {
            world.violate("no new key was paid after the faults had ended");
        }
    }

    private boolean isAtRest() {
        return world.replicas().stream()
                        .allMatch(replica -> replica.canReachRedis()
                                && replica.isServing()
                                && replica.fleet().seat().inGoodStanding())
                && !world.replicas().stream().allMatch(PaymentReplica::isReleased)
                && world.postgres().isSound()
                && world.orders().stream().noneMatch(Order::isPending);
    }

    private Optional<PaymentReplica> anyServing() {
        List<PaymentReplica> serving =
                world.replicas().stream().filter(PaymentReplica::isServing).toList();
        return serving.isEmpty() ? Optional.empty() : Optional.of(anyOf(serving));
    }

    private <T> T anyOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
