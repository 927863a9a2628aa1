package dev.sluice.ratelimit.simulation;

import dev.sluice.core.Clock;
import dev.sluice.policy.model.Limit;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Counts what arrives, and knows which limits were in force. */
final class SimulatedPartner {
    /** A lowered limit has bound every call after one window and the time that a granted call may be on its way. */
    private static final long ON_ITS_WAY = 800;

    private record Arrival(long at, String route, String merchant, int cost) {}

    private record Era(long from, Upstream upstream) {}

    private final Clock clock;
    private final List<Arrival> arrivals = new ArrayList<>();
    private final List<Era> eras = new ArrayList<>();
    private final long reloadTakes;
    private String breach;

    SimulatedPartner(Clock clock, long reloadTakes) {
        this.clock = clock;
        this.reloadTakes = reloadTakes;
    }

    /** The policies differ only in their counts. */
    void agree(Upstream upstream) {
        eras.add(new Era(clock.millis(), upstream));
    }

    void receive(int routeIndex, String merchant) {
        Upstream upstream = eras.get(0).upstream;
        Route route = upstream.allRoutes().get(routeIndex);
        Arrival arrival = new Arrival(clock.millis(), route.name(), merchant, route.cost());
        arrivals.add(arrival);
        check(arrival, false, any -> any.quota().limits());
        if (!route.limits().isEmpty()) {
            check(arrival, true, any -> any.allRoutes().get(routeIndex).limits());
        }
    }

    /** The first window that was over its limit, or null. */
    String breach() {
        return breach;
    }

    long slotsSince(long time) {
        return arrivals.stream()
                .filter(arrival -> arrival.at >= time)
                .mapToLong(Arrival::cost)
                .sum();
    }

    private void check(Arrival last, boolean ofRoute, Function<Upstream, List<Limit>> limits) {
        List<Limit> all = limits.apply(eras.get(0).upstream);
        for (int index = 0; index < all.size() && breach == null; index++) {
            Limit limit = all.get(index);
            long length = limit.rate().window().toMillis();
            long from = limit.zone() == null ? last.at - length + 1 : last.at - last.at % length;
            long seen = 0;
            for (int i = arrivals.size() - 1; i >= 0 && arrivals.get(i).at >= from; i--) {
                Arrival other = arrivals.get(i);
                boolean counts = (!ofRoute || other.route.equals(last.route))
                        && (limit.per() == null || other.merchant.equals(last.merchant));
                seen += counts ? other.cost : 0;
            }
            long allowed = 0;
            for (int i = eras.size() - 1; i >= 0; i--) {
                allowed = Math.max(
                        allowed,
                        limits.apply(eras.get(i).upstream).get(index).rate().count());
                if (eras.get(i).from + reloadTakes + ON_ITS_WAY < from) {
                    break;
                }
            }
            if (seen > allowed) {
                breach = "%d slots of %d in the %d ms up to %d (%s)".formatted(seen, allowed, length, last.at, limit);
            }
        }
    }
}
