package dev.sluice.headroom;

import dev.sluice.call.Events;
import dev.sluice.call.Loop;
import dev.sluice.policy.Headroom;
import dev.sluice.redis.Fleet;
import io.vertx.core.json.JsonObject;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** One upstream's headroom, kept up to date from its probe. It outlives reloads. On the coordinator, but for the gauges. */
final class Budget {
    /** Shares are whole numbers, so they are asked for in these parts of a call.  */
    private static final long PARTS = 60_000;

    private static final long RETRY_MILLIS = 1000;

    /** Makes the probe for a load, or null for a stated one. {@code misses} counts this replica's. */
    @FunctionalInterface
    interface Probes {
        @Nullable
        Probe open(Headroom.Load load, LongSupplier misses);
    }

    private final String upstream;
    private final Loop loop;
    private final Fleet fleet;
    private final Events events;
    private final Probes probes;
    private final Gate gate;
    private final Estimate estimate = new Estimate();
    private @Nullable Headroom settings;
    private @Nullable Probe probe;
    private volatile double total;
    private volatile double load = Double.NaN;
    private volatile @Nullable String probeError;

    Budget(String upstream, Loop loop, Fleet fleet, Events events, Probes probes) {
        this.upstream = upstream;
        this.loop = loop;
        this.fleet = fleet;
        this.events = events;
        this.probes = probes;
        this.gate = new Gate(loop, this::share);
    }

    /** A new probe starts from the last load that was known. */
    void follow(Headroom next) {
        Headroom before = settings;
        settings = next;
        if (before != null && before.load() instanceof Headroom.Fixed stated) {
            estimate.state(loop.millis(), stated.perSecond());
        }
        if (next.load() instanceof Headroom.Fixed stated) {
            estimate.state(loop.millis(), stated.perSecond());
        }
        update();
        if (before == null || !before.load().equals(next.load())) {
            close();
            probe = probes.open(next.load(), gate::spent);
            if (probe != null) {
                read(probe);
            }
        }
    }

    void close() {
        Probe old = probe;
        probe = null;
        probeError = null;
        if (old != null) {
            old.close();
        }
    }

    Gate gate() {
        return gate;
    }

    /** Calls a second, for all replicas. */
    double total() {
        return total;
    }

    /** Calls a second, for this replica. */
    double share() {
        return total * fleet.share(upstream, PARTS) / PARTS;
    }

    double load() {
        return load;
    }

    boolean probeWorks() {
        return probeError == null;
    }

    JsonObject report() {
        Headroom now = Objects.requireNonNull(settings);
        Gate.Use use = gate.use();
        String source = now.load() instanceof Headroom.Fixed
                ? "fixed"
                : now.load() instanceof Headroom.Postgres ? "postgres" : "prometheus";
        return new JsonObject()
                .put("source", source)
                .put("capacity", rounded(now.capacity().perSecond()))
                .put("load", Double.isNaN(load) ? null : rounded(load))
                .put("budget", rounded(total))
                .put("share", rounded(share()))
                .put("used", use.used())
                .put("spent", use.spent())
                .put("refused", use.refused())
                .put("waiting", use.waiting())
                .put("in-flight", use.inFlight())
                .put("probe-error", probeError);
    }

    private double part() {
        return (double) fleet.share(upstream, PARTS) / PARTS;
    }

    private void read(Probe current) {
        if (!current.equals(probe)) {
            return;
        }
        long began = loop.millis();
        current.read().onComplete(result -> {
            if (!current.equals(probe)) {
                return;
            }
            long period = result.succeeded() ? current.periodMillis() : RETRY_MILLIS;
            loop.schedule(began + period - loop.millis(), () -> read(current));
            if (result.failed()) {
                failed(String.valueOf(result.cause().getMessage()));
            } else if (result.result() != null) {
                measured(result.result());
            }
            update();
        });
    }

    private void measured(Probe.Reading reading) {
        estimate.measure(
                loop.millis(), reading, Objects.requireNonNull(settings).queriesPerCall(), part());
        if (probeError != null) {
            events.record("headroom", upstream, "The database's load can be read again.");
        }
        probeError = null;
    }

    private void failed(String why) {
        if (probeError == null) {
            events.record(
                    "headroom", upstream, "The database's load cannot be read, so the budget will not grow. " + why);
        }
        probeError = why;
    }

    private void update() {
        load = estimate.load();
        total = estimate.budget(Objects.requireNonNull(settings), loop.millis());
    }

    private static Number rounded(double rate) {
        double hundredths = Math.round(rate * 100) / 100.0;
        if (rate >= 10 || hundredths == Math.rint(hundredths)) {
            return Math.round(rate);
        }
        return hundredths;
    }
}
