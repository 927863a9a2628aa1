package dev.sluice.limit;

import dev.sluice.call.Coordinator;
import dev.sluice.call.Events;
import dev.sluice.call.Reporter;
import dev.sluice.call.Stage;
import dev.sluice.policy.Layer;
import dev.sluice.policy.Policy;
import dev.sluice.policy.Route;
import dev.sluice.policy.Upstream;
import dev.sluice.redis.Link;
import dev.sluice.redis.Links;
import dev.sluice.seat.Pauses;
import dev.sluice.seat.Seat;
import dev.sluice.seat.Seats;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Inject;
import jakarta.inject.Named;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The {@code limit} layer: a gate for each upstream, which outlives reloads. */
@Singleton
@Named("limit")
public final class Limiter implements Layer, Reporter {
    private static final long PERMIT_LIFE = 250;

    private final Coordinator coordinator;
    private final Links links;
    private final Seats seats;
    private final Events events;
    private final LimitMeters meters;
    private final Map<String, Gate> gates = new LinkedHashMap<>();
    private final Map<String, Gate> retiring = new HashMap<>();

    @Inject
    Limiter(Coordinator coordinator, Links links, Seats seats, Events events, MeterRegistry registry) {
        this.coordinator = coordinator;
        this.links = links;
        this.seats = seats;
        this.events = events;
        this.meters = new LimitMeters(registry);
    }

    @Override
    public void load(Policy policy) {
        Link link = links.state();
        // A permit must outlive the slowest reply that still counts as one.
        long permitLife = link == null ? PERMIT_LIFE : Math.max(PERMIT_LIFE, link.deadlineMillis() + 50);
        for (String name : List.copyOf(gates.keySet())) {
            if (!policy.upstreams().containsKey(name)) {
                Gate gone = Objects.requireNonNull(gates.remove(name));
                retiring.put(name, gone);
                retire(name, gone);
            }
        }
        policy.upstreams().forEach((name, upstream) -> {
            Rules rules = new Rules(upstream, permitLife);
            Gate gate = gates.containsKey(name) ? gates.get(name) : retiring.remove(name);
            if (gate == null) {
                Ledger ledger = link == null ? new MemoryLedger(seats.memoryClock()) : new RedisLedger(link, name);
                gate = seats.open(name, seat -> new Gate(rules, seat, ledger, coordinator, new Caution()));
            } else {
                gate.reload(rules);
            }
            gates.put(name, gate);
        });
        meters.publish(gates);
    }

    @Override
    public Stage wrap(Upstream upstream, Route route, Stage next) {
        Gate gate = gate(upstream.name());
        Stage limited = new LimitStage(gate, gate.rules().plan(route), coordinator, next);
        SignalStage.Pauser pauser =
                (key, millis, status) -> heed(upstream.name(), gate.seat().pauses(), key, millis, status);
        return new SignalStage(new Signals(upstream.pauseOn()), coordinator, pauser, limited);
    }

    /** Pauses by hand, on the coordinator. Completes with whether the other replicas have been told. */
    public Future<Boolean> pause(String upstream, Duration length) {
        Seat seat = gate(upstream).seat();
        seat.pauses().pause(Pauses.ALL, length.toMillis());
        meters.paused(upstream);
        events.record("pause", upstream, "An operator paused it for " + seconds(length.toMillis()) + ".");
        return seat.published();
    }

    /** Ends all pauses, on the coordinator. Completes with whether the other replicas have been told. */
    public Future<Boolean> resume(String upstream) {
        Seat seat = gate(upstream).seat();
        seat.pauses().resume();
        events.record("resume", upstream, "An operator resumed it.");
        return seat.published();
    }

    @Override
    public JsonObject report() {
        JsonObject upstreams = new JsonObject();
        gates.forEach((name, gate) -> upstreams.put(name, LimitReport.of(gate, links.state() == null)));
        return JsonObject.of("upstreams", upstreams);
    }

    private void heed(String upstream, Pauses pauses, String key, long millis, int status) {
        if (millis > 0 && pauses.remaining(key) == 0) {
            meters.paused(upstream);
            String what = key.equals(Pauses.ALL) ? "it" : "one of its keys";
            events.record(
                    "pause",
                    upstream,
                    "An answer with status " + status + " paused " + what + " for " + seconds(millis) + ".");
        }
        if (millis > pauses.remaining(key)) {
            pauses.pause(key, millis);
        }
    }

    /** An upstream that has left the policy keeps its gate for a while, for its last calls and in case it returns. */
    private void retire(String name, Gate gate) {
        coordinator.schedule(gate.rules().longestCall(), () -> {
            if (gate.idle() && retiring.remove(name, gate)) {
                seats.close(name);
            } else if (gate.equals(retiring.get(name))) {
                retire(name, gate);
            }
        });
    }

    private Gate gate(String upstream) {
        return Objects.requireNonNull(gates.get(upstream), upstream);
    }

    private static String seconds(long millis) {
        return (millis + 999) / 1000 + " s";
    }
}
