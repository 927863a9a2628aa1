package dev.sluice.limit;

import dev.sluice.policy.Limit;
import dev.sluice.policy.Rate;
import dev.sluice.policy.Upstream;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.IntStream;

/** One seed's run: a policy, some replicas under overload, overlapping faults, and then calm. */
final class Storm {
    private static final long FAULTS_FROM = 1500;
    /** For an open breaker, the hold after a loss, and a replica that nobody has seen. */
    private static final long RECOVERY = 7500;

    /** Each with a count to fill in. A storm lasts in proportion to that limit's window. */
    private static final List<String> POLICIES = List.of(
            "limits: [24/s, %d/4s]",
            "limits: [6/250ms, %d/4s]",
            "limits: [%d/4s]",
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
                    .map(count -> Fixtures.upstream(policy.formatted(count)))
                    .toList())
            .toList();

    private final long seed;
    private final Simulation world;
    private final SplittableRandom random;
    private final List<Upstream> editions;
    private final long window;
    private final long mendedBy;
    private int edition;

    Storm(long seed, Function<Simulation, Caution> caution) {
        this.seed = seed;
        editions = UPSTREAMS.get((int) (seed % UPSTREAMS.size()));
        edition = (int) (seed % COUNTS.size());
        world = new Simulation(seed, editions.get(edition), caution);
        random = world.random();
        window = longestLimit().window().toMillis();
        mendedBy = window * 7 / 2;
        world.note(POLICIES.get((int) (seed % POLICIES.size())).formatted(COUNTS.get(edition)));
    }

    /** What went wrong, with the story; null if nothing did. */
    String run() {
        IntStream.range(0, 1 + random.nextInt(3)).forEach(world::start);
        world.loop().schedule(random.nextLong(window * 3 / 2), () -> world.offer(10, 300, random.nextInt(3) * 400L));
        for (int faults = 2 + random.nextInt(6); faults > 0; faults--) {
            world.loop().schedule(random.nextLong(FAULTS_FROM, window * 9 / 4), this::strike);
        }
        // What a dead replica may have spent counts for one more window.
        long calmFrom = mendedBy + RECOVERY + window;
        world.runUntil(calmFrom + window * 3 / 2);
        long flowed = world.partner().slotsSince(calmFrom);
        String fault = breaksAnAssumption() ? null : world.partner().breach();
        if (fault == null && flowed < longestLimit().count() / 2) {
            fault = "only " + flowed + " slots were used after the faults had ended";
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
                SimulatedProcess process = world.replica(host).process();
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
                .filter(limit -> limit.per() == null)
                .map(Limit::rate)
                .max(Comparator.comparing(Rate::window))
                .orElseThrow();
    }

    private int anyRunning() {
        int host = random.nextInt(Simulation.HOSTS);
        return world.replica(host) == null ? anyRunning() : host;
    }
}
