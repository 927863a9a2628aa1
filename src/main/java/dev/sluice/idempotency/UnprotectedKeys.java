package dev.sluice.idempotency;

import dev.sluice.core.Clock;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.Route;
import dev.sluice.status.Finding;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Notices calls that carry an {@code Idempotency-Key} but pass no keyed route, which usually means a wrong {@code match}. */
final class UnprotectedKeys {
    private static final long REPORTED_FOR_MILLIS = Duration.ofMinutes(10).toMillis();

    private record Sighting(String route, long at) {}

    private final String upstream;
    private final Clock clock;
    private final MeterRegistry registry;
    private volatile @Nullable Sighting last;

    UnprotectedKeys(String upstream, Clock clock, MeterRegistry registry) {
        this.upstream = upstream;
        this.clock = clock;
        this.registry = registry;
    }

    Stage watch(Route route, Stage next) {
        return call -> {
            if (call.message().headers().contains("Idempotency-Key")) {
                last = new Sighting(route.name(), clock.millis());
                counter().increment();
            }
            return next.call(call);
        };
    }

    Counter counter() {
        return Counter.builder("sluice.unprotected.keys")
                .description("Calls with an Idempotency-Key that no keyed route protected")
                .tag("upstream", upstream)
                .register(registry);
    }

    Optional<Finding> finding() {
        return Optional.ofNullable(last)
                .filter(sighting -> clock.millis() - sighting.at < REPORTED_FOR_MILLIS)
                .map(
                        sighting -> Finding.about(
                                upstream,
                                Finding.Severity.WARNING,
                                "Calls to " + upstream + " on the route " + sighting.route
                                        + " carry an Idempotency-Key that no keyed route protects, so a repeat is sent again. Check each route's match and key."));
    }
}
