package dev.sluice.limit;

import dev.sluice.call.Events;
import dev.sluice.call.Message;
import dev.sluice.call.Refusal;
import dev.sluice.policy.Route;
import dev.sluice.policy.Upstream;
import dev.sluice.seat.Identity;
import dev.sluice.seat.Seat;
import java.util.List;
import java.util.SplittableRandom;

/** One run of a replica: the real seat and gate, and calls that are as slow as the assumptions allow. */
final class SimulatedReplica {
    private final Simulation world;
    private final SimulatedProcess process;
    private final Seat seat;
    private final Gate gate;
    private final SplittableRandom random;
    private Upstream upstream;
    private boolean leaving;

    SimulatedReplica(Simulation world, String id, SimulatedLink.Wire wire, Upstream upstream) {
        this.world = world;
        this.upstream = upstream;
        random = world.random();
        process = new SimulatedProcess(world.loop(), random.nextLong(-10_000, 10_001));
        var link = new SimulatedLink(world.loop(), process, world.redis(), wire, random);
        Events events = (kind, name, text) -> world.note(text);
        var host = new Seat.Host(process, (peer, name) -> world.hasRedis(peer.address()), events, 0, world::uniqueId);
        seat = new Seat("pg", new Identity(id, world.uniqueId(), id), link, host, List.of());
        gate = new Gate(new Rules(upstream, Fixtures.PERMIT_LIFE), seat, link, process, world.caution());
        seat.serve(gate);
        seat.start();
    }

    SimulatedProcess process() {
        return process;
    }

    Seat seat() {
        return seat;
    }

    boolean serving() {
        return !process.dead() && !leaving;
    }

    void reload(Upstream newer) {
        process.execute(() -> {
            upstream = newer;
            gate.reload(new Rules(newer, Fixtures.PERMIT_LIFE));
        });
    }

    void shutDown() {
        leaving = true;
        process.execute(() -> seat.leave().onComplete(ignored -> process.kill()));
    }

    void offer(String merchant, Message message, long maxWait) {
        List<Route> routes = upstream.allRoutes();
        int index = random.nextInt(routes.size());
        Route route = routes.get(index);
        var listener = new Waiter.Listener() {
            @Override
            public void granted(Slot slot) {
                process.schedule(lag(300), () -> write(slot, index, merchant));
            }

            @Override
            public void refused(Refusal refusal) {}
        };
        gate.enter(
                new Waiter(gate.rules().plan(route), message, route.priority(), process.millis() + maxWait, listener));
    }

    private void write(Slot slot, int route, String merchant) {
        if (process.millis() >= slot.validUntil()) {
            gate.refund(slot);
            return;
        }
        world.loop().schedule(lag(upstream.quota().margin().toMillis()), () -> {
            world.partner().receive(route, merchant);
            process.schedule(lag(1000), () -> gate.answered(slot, process.millis()));
        });
    }

    /** Mostly short, and now and then up to {@code most}. */
    private long lag(long most) {
        return 1 + random.nextLong(random.nextInt(8) == 0 ? most : 5);
    }

    @Override
    public String toString() {
        return "%s %s %.2f".formatted(seat.identity().id(), process.dead() ? "dead" : seat.mode(), seat.fraction());
    }
}
