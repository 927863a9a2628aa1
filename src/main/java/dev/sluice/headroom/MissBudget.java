package dev.sluice.headroom;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.Events;
import dev.sluice.core.Loop;
import dev.sluice.core.PolicyChange;
import dev.sluice.headroom.probe.LoadProbe;
import dev.sluice.policy.model.HeadroomSettings;
import dev.sluice.status.HeadroomStatus;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** One upstream's headroom, kept up to date from its probe. It outlives reloads. On the coordinator, but for the gauges. */
final class MissBudget {
    /** The fleet divides whole numbers, so this replica's fraction is found by dividing this one. */
    private static final long PARTS = 60_000;

    private static final long RETRY_MILLIS = 1000;

    /** Makes the probe for a load, or null for a stated one. {@code misses} counts this replica's. */
    @FunctionalInterface
    interface ProbeFactory {
        @Nullable
        LoadProbe open(HeadroomSettings.Load load, LongSupplier misses);
    }

    private final String upstream;
    private final Loop loop;
    private final Fleet fleet;
    private final Events events;
    private final ProbeFactory probes;
    private final MissLimiter limiter;
    private final LoadEstimate estimate = new LoadEstimate();
    private @Nullable HeadroomSettings settings;
    private @Nullable LoadProbe probe;
    private volatile double total;
    private volatile double load = Double.NaN;
    private volatile @Nullable String probeError;

    MissBudget(String upstream, Loop loop, Fleet fleet, Events events, ProbeFactory probes) {
        this.upstream = upstream;
        this.loop = loop;
        this.fleet = fleet;
        this.events = events;
        this.probes = probes;
        this.limiter = new MissLimiter(loop, this::share);
    }

    /** Makes the probe that {@code next} needs, which may throw, and starts it on commit. */
    void prepare(HeadroomSettings next, PolicyChange change) {
        boolean sameLoad = settings != null && settings.load().equals(next.load());
        LoadProbe nextProbe = sameLoad ? null : probes.open(next.load(), limiter::spent);
        if (nextProbe != null) {
            change.onAbort(nextProbe::close);
        }
        change.onCommit(() -> {
            follow(next);
            if (!sameLoad) {
                close();
                probe = nextProbe;
                if (nextProbe != null) {
                    read(nextProbe);
                }
            }
        });
    }

    /** A new probe starts from the last load that was known. */
    private void follow(HeadroomSettings next) {
        HeadroomSettings before = settings;
        settings = next;
        if (before != null && before.load() instanceof HeadroomSettings.Fixed stated) {
            estimate.setFixed(loop.millis(), stated.perSecond());
        }
        if (next.load() instanceof HeadroomSettings.Fixed stated) {
            estimate.setFixed(loop.millis(), stated.perSecond());
        }
        update();
    }

    void close() {
        LoadProbe old = probe;
        probe = null;
        probeError = null;
        if (old != null) {
            old.close();
        }
    }

    MissLimiter limiter() {
        return limiter;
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

    HeadroomStatus report() {
        HeadroomSettings now = Objects.requireNonNull(settings);
        MissLimiter.MissUsage usage = limiter.usage();
        String source = now.load() instanceof HeadroomSettings.Fixed
                ? "fixed"
                : now.load() instanceof HeadroomSettings.Postgres ? "postgres" : "prometheus";
        return new HeadroomStatus(
                source,
                now.capacity().perSecond(),
                Double.isNaN(load) ? null : load,
                total,
                share(),
                usage.used(),
                usage.spent(),
                usage.refused(),
                usage.waiting(),
                usage.inFlight(),
                probeError,
                probe != null && probe.countsOnlyTransactions());
    }

    private double part() {
        return (double) fleet.share(upstream, PARTS) / PARTS;
    }

    private void read(LoadProbe current) {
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

    private void measured(LoadProbe.Reading reading) {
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
}
