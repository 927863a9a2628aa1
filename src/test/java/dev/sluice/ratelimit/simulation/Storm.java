package dev.sluice.ratelimit.simulation;

import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.policy.model.Limit;
import dev.sluice.policy.model.Rate;
import dev.sluice.policy.model.Upstream;
import dev.sluice.ratelimit.LimitFixtures;
import dev.sluice.ratelimit.unseen.UnseenUsage;
import dev.sluice.testing.FreezableLoop;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * One seed's run: a policy, some replicas under overload, overlapping faults, and then calm. A third of the storms begin
 * with replicas of release 423a99f among them, which restart as the current one. In a fifth, only the way to Redis fails,
 * and a floor on the allowance used holds during the faults too.
 */
final class Storm {
    private static final long FAULTS_FROM = 1500;
    /** For an open breaker, the hold after a loss, and a replica that nobody has seen. */
    private static final long RECOVERY = 7500;

    /** Each with a count to fill in. A storm lasts in proportion to that limit's window. */
    private static final List<String> POLICIES = List.of(
            "limits: [24/s, %d/4s]",
            "limits: [6/250ms, %d/4s]",
            "limits: [%d/4s]",
            "limits: [%d/10s]",
            "limits: [{rate: %d/10s, window: fixed}]",
            "limits: [{rate: %d/6s, per: 'header:Merchant-Id'}]",
            "limits: [12/250ms, %d0/20s]",
            "limits: [24/s, {rate: %d/4s, window: fixed}]",
            "limits: [%d/4s, 30/s, {rate: 15/4s, per: 'header:Merchant-Id'}]",
            "limits: [%d/4s, 24/s]\nlimits-without-redis: refuse",
            """
            limits: [24/s, %d/4s]
            reserve: 20%%
            routes:
              - {match: /pay, priority: high}
              - {match: /report, cost: 2, limits: [12/2s]}
            """);

    private static final List<Integer> COUNTS = List.of(36, 48, 60);
    private static final List<List<Upstream>> UPSTREAMS = POLICIES.stream()
            .map(policy -> COUNTS.stream()
                    .map(count -> LimitFixtures.upstream(policy.formatted(count)))
                    .toList())
            .toList();

    /** The least part of the longest limit that must be used after the faults, and during an outage alone. */
    private static final double FLOOR_AFTER = 0.9;

    private static final double FLOOR_DURING = 0.5;

    private final long seed;
    private final Simulation world;
    private final SplittableRandom random;
    private final List<Upstream> editions;
    private final long window;
    private final long mendedBy;
    private int edition;

    Storm(long seed, Function<Simulation, UnseenUsage> unseen) {
        this.seed = seed;
        editions = UPSTREAMS.get((int) (seed % UPSTREAMS.size()));
        edition = (int) (seed % COUNTS.size());
        world = new Simulation(seed, editions.get(edition), unseen);
        random = world.random();
        window = longestLimit().window().toMillis();
        mendedBy = window * 7 / 2;
        world.note(POLICIES.get((int) (seed % POLICIES.size())).formatted(COUNTS.get(edition)));
    }

    /** What went wrong, with the story; null if nothing did. */
    String run() {
        boolean mixed = random.nextInt(3) == 0;
        boolean outagesOnly = random.nextInt(5) == 0;
        // Shorter than the setting allows, so that seats are freed within a storm.
        world.setSeatTimeout(random.nextBoolean() && !outagesOnly ? 8000 : ReplicaIdentity.DEFAULT_SEAT_TIMEOUT);
        IntStream.range(0, 1 + random.nextInt(3)).forEach(host -> world.start(host, mixed && random.nextBoolean()));
        long overloadFrom = random.nextLong(window * 3 / 2);
        world.loop().schedule(overloadFrom, () -> world.offer(10, 300, random.nextInt(3) * 400L));
        if (random.nextBoolean()) {
            world.offer(1, window / 4, 0);
        }
        for (int faults = outagesOnly ? 1 : 2 + random.nextInt(6); faults > 0; faults--) {
            // A fault just as the overload begins finds the ceilings low, or being raised.
            long at = random.nextInt(4) == 0
                    ? overloadFrom + random.nextLong(-1200, 600)
                    : random.nextLong(window * 9 / 4);
            world.loop().schedule(Math.max(FAULTS_FROM, at), outagesOnly ? this::outage : this::strike);
        }
        world.runUntil(mendedBy);
        long duringFaults = world.partner().slotsSince(overloadFrom);
        // What a dead replica may have spent counts for one more window.
        long calmFrom = mendedBy + RECOVERY + window;
        world.runUntil(calmFrom + window * 3 / 2);
        long afterwards = world.partner().slotsSince(calmFrom);
        long count = editions.get(edition).quota().limits().stream()
                .filter(limit -> limit.rate().window().toMillis() == window)
                .mapToLong(limit -> limit.rate().count() * (limit.per() == null ? 1 : Simulation.MERCHANTS))
                .min()
                .orElseThrow();
        String fault = breaksAnAssumption() ? null : world.partner().breach();
        if (fault == null && afterwards < count * FLOOR_AFTER) {
            fault = "only " + afterwards + " slots were used after the faults had ended";
        }
        // The unseen may close the first window of an outage, so the floor is on the others.
        double windows = (double) (mendedBy - overloadFrom) / window - 1;
        if (fault == null
                && outagesOnly
                && editions.get(edition).quota().shares()
                && duringFaults < windows * count * FLOOR_DURING) {
            fault = "only " + duringFaults + " slots were used in " + (mendedBy - overloadFrom) + " ms of outages";
        }
        return fault == null ? null : "seed " + seed + ": " + fault + "\n" + world.story();
    }

    /** An empty Redis and a new process are all that a first start shows, so no protocol can tell them apart. */
    boolean breaksAnAssumption() {
        return world.redis().mistakenForNew();
    }

    String story() {
        return world.story();
    }

    private void outage() {

        switch (random.nextInt(3)) {
            case 0 -> cut(anyRunning());
            case 1 -> freezeRedis();
            default -> {
                world.redis().crash(0);
                until("Redis crashes", world.redis()::restart);
            }
        }
    }

    private void strike() {
        int host = anyRunning();
        SimulatedRedis redis = world.redis();
        switch (random.nextInt(14)) {
            case 0, 1, 2 -> cut(host);
            case 3 -> {
                world.wire(host).slow++;
                until("r" + host + " has a slow network", () -> world.wire(host).slow--);
            }
            case 4 -> {
                long lost = List.of(0L, random.nextLong(2000), mendedBy).get(random.nextInt(3));
                redis.crash(lost);
                until("Redis crashes and loses " + lost + " ms", redis::restart);
            }
            case 5 -> freezeRedis();
            case 6 -> {
                world.note("Redis is flushed");
                redis.flush();
            }
            case 7, 8 -> stop(host);
            case 9 -> {
                FreezableLoop process = world.replica(host).process();
                process.freeze();
                until("r" + host + " freezes", process::thaw);
            }
            case 10 -> {
                world.start(random.nextInt(Simulation.HOSTS));
                world.start(random.nextInt(Simulation.HOSTS));
            }
            case 11 -> crashAtTheEndOfACut(host);
            case 12 -> freezeRedisDuringACut(host);
            default -> {
                edition = random.nextInt(editions.size());
                world.note("the limit becomes " + longestLimit().text());
                world.reload(editions.get(edition));
            }
        }
    }

    private void cut(int host) {
        int ways = 1 + random.nextInt(3);
        boolean requests = ways != 2;
        boolean replies = ways != 1;
        SimulatedLink.Wire wire = world.wire(host);
        wire.requestsCut += requests ? 1 : 0;
        wire.repliesCut += replies ? 1 : 0;
        String what = "r" + host + " loses" + (requests ? " requests" : "") + (replies ? " replies" : "");
        until(what, () -> wire.mend(requests, replies));
    }

    /** Two separate faults seldom line up so: the replica dies with its share spent and nothing written back. */
    private void crashAtTheEndOfACut(int host) {
        SimulatedLink.Wire wire = world.wire(host);
        wire.requestsCut++;
        until("r" + host + " loses requests, and will restart,", () -> {
            world.replica(host).process().kill();
            wire.mend(true, false);
            world.start(host);
        });
    }

    /** Nor so: one replica is well into its share when the others start on theirs. */
    private void freezeRedisDuringACut(int host) {
        SimulatedLink.Wire wire = world.wire(host);
        long left = mendedBy - world.loop().millis();
        wire.requestsCut++;
        world.note("r" + host + " loses requests for " + left + " ms");
        world.loop().schedule(left, () -> wire.mend(true, false));
        world.loop().schedule(random.nextLong(left), this::freezeRedis);
    }

    private void freezeRedis() {
        world.redis().freeze();
        until("Redis freezes", world.redis()::thaw);
    }

    private void stop(int host) {
        SimulatedReplica replica = world.replica(host);
        boolean clean = random.nextInt(3) == 0;
        if (clean) {
            replica.shutDown();
        } else {
            replica.process().kill();
        }
        until("r" + host + (clean ? " shuts down" : " crashes"), () -> {
            replica.process().kill();
            world.start(host);
        });
    }

    private void until(String what, Runnable mend) {
        long left = mendedBy - world.loop().millis();
        long lasts = 1 + random.nextLong(random.nextInt(3) == 0 ? 1000 : left);
        world.note(what + " for " + lasts + " ms");
        world.loop().schedule(lasts, mend);
    }

    private Rate longestLimit() {
        return editions.get(edition).quota().limits().stream()
                .max(Comparator.<Limit, Boolean>comparing(limit -> limit.per() == null)
                        .thenComparing(limit -> limit.rate().window()))
                .orElseThrow()
                .rate();
    }

    private int anyRunning() {
        int host = random.nextInt(Simulation.HOSTS);
        return world.replica(host) == null ? anyRunning() : host;
    }
}
