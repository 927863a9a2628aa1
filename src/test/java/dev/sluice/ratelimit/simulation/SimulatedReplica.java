package dev.sluice.ratelimit.simulation;

import dev.sluice.cluster.membership.Seat;
import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.core.Events;
import dev.sluice.core.Message;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.ratelimit.LimitFixtures;
import dev.sluice.ratelimit.UpstreamLimiter;
import dev.sluice.ratelimit.pause.Pauses;
import dev.sluice.ratelimit.queue.GrantedSlot;
import dev.sluice.ratelimit.queue.WaitingCall;
import dev.sluice.testing.FreezableLoop;
import java.util.List;
import java.util.SplittableRandom;

/** One run of a replica: the real seat and limiter, and calls that are as slow as the assumptions allow. */
final class SimulatedReplica {
    private final Simulation world;
    private final FreezableLoop process;
    private final Seat seat;
    private final UpstreamLimiter limiter;
    private final SplittableRandom random;
    private Upstream upstream;
    private boolean leaving;

    /** A {@code released} replica does what release 423a99f does: no ceilings, no queue reports, no new roster fields. */
    SimulatedReplica(Simulation world, String id, SimulatedLink.Wire wire, Upstream upstream, boolean released) {
        this.world = world;
        this.upstream = upstream;
        random = world.random();
        process = new FreezableLoop(world.loop(), random.nextLong(-10_000, 10_001));
        var link = new SimulatedLink(world.loop(), process, world.redis(), wire, random);
        Events events = (kind, name, text) -> world.note(text);
        var environment = new Seat.Environment(
                process, (peer, name) -> world.hasRedis(peer.address()), events, 0, world::uniqueId);
        ReplicaIdentity identity = released
                ? new ReplicaIdentity(id, world.uniqueId(), id)
                : ReplicaIdentity.of(id, world.uniqueId(), world.seatTimeout(), id);
        seat = new Seat(
                "pg", identity, released ? new ReleasedRosterStore(link) : link, environment, world.restorers());
        // Among so many upstreams, an idle one has stale snapshots.
        int upstreams = released ? 1 : 300;
        limiter = new UpstreamLimiter(
                LimitFixtures.rules(upstream), seat, link, process, world.unseen(), !released, () -> upstreams);
        seat.start();
    }

    FreezableLoop process() {
        return process;
    }

    Seat seat() {
        return seat;
    }

    Pauses pauses() {
        return limiter.pauses();
    }

    boolean serving() {
        return process.running() && !leaving;
    }

    void reload(Upstream newer) {
        process.execute(() -> {
            upstream = newer;
            limiter.reload(LimitFixtures.rules(newer));
        });
    }

    void shutDown() {
        leaving = true;
        process.execute(() -> seat.leave().onComplete(ignored -> process.kill()));
    }

    /** Offers a call on any route. */
    SimulatedCall offer(Message message, long maxWait) {
        List<Route> routes = upstream.allRoutes();
        int index = random.nextInt(routes.size());
        Route route = routes.get(index);
        SimulatedCall call = new SimulatedCall(
                world.loop(), slot -> process.schedule(lag(300), () -> write(slot, index, message.caller())));
        limiter.enter(new WaitingCall(
                limiter.rules().of(upstream, route), message, route.priority(), process.millis() + maxWait, call));
        return call;
    }

    private void write(GrantedSlot slot, int route, String merchant) {
        if (process.millis() >= slot.validUntil()) {
            limiter.refund(slot);
            limiter.finished(slot);
            return;
        }
        long travel = lag(slot.margin());
        long answer = travel + (world.answerTime() > 0 ? world.answerTime() : lag(1000));
        long countsFrom = Math.min(process.millis() + answer, slot.arrivedBy(process.millis()));
        world.loop().schedule(travel, () -> world.partner().receive(route, merchant));
        process.schedule(countsFrom - process.millis(), () -> limiter.arrived(slot, countsFrom));
        if (slot.concurrent()) {
            process.schedule(answer, () -> limiter.finished(slot));
        }
    }

    /** Mostly short, and now and then up to {@code most}, unless the partner has a steady answer time. */
    private long lag(long most) {
        return 1 + random.nextLong(random.nextInt(8) == 0 && world.answerTime() == 0 ? most : 5);
    }

    @Override
    public String toString() {
        return "%s %s %.2f".formatted(seat.identity().id(), process.dead() ? "dead" : seat.mode(), seat.fraction());
    }
}
