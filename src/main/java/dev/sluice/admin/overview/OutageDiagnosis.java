package dev.sluice.admin.overview;

import dev.sluice.status.Finding;
import dev.sluice.status.LimiterStatus;
import dev.sluice.status.PostgresStatus;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the callers of one upstream get from a replica that has lost Redis. */
final class OutageDiagnosis {

    private OutageDiagnosis() {}

    static Finding of(UpstreamOverview upstream, @Nullable PostgresStatus postgres) {
        UpstreamFeatures features = upstream.features();
        LimiterStatus limiter = upstream.own().limiter();
        List<String> refused = new ArrayList<>();
        List<String> effects = new ArrayList<>();
        if (limiter != null
                && (limiter.concurrency() != null || limiter.limits().stream().anyMatch(limit -> !limit.shadow()))) {
            if (limiter.state().equals("unavailable")) {
                refused.add("limited calls");
            } else {
                effects.add("Limited calls go on within this replica's share, " + Phrases.percent(limiter.share())
                        + " of each limit.");
            }
        }
        if (postgres != null && (features.keyed() || features.deduped())) {
            if (!postgres.up() || postgres.needingRedis().contains(upstream.name())) {
                refused.add("calls with an idempotency key");
            } else {
                effects.add("Keyed calls go on, and are recorded in PostgreSQL.");
            }
        } else if (features.keyed()) {
            refused.add("calls with a new idempotency key");
        }
        if (features.locked()) {
            refused.add("calls that take a lock");
        }
        if (postgres == null && features.deduped()) {
            effects.add("Keyed calls that the partner dedupes are sent, and recorded later.");
        }
        if (features.cached()) {
            effects.add("Cached answers come from this replica's memory alone.");
        }

        String name = upstream.name();
        if (refused.isEmpty() && effects.isEmpty()) {
            return Finding.about(name, Finding.Severity.NOTE, "Calls to " + name + " need no Redis, and pass as usual.")
                    .withCode("needs-no-redis");
        }
        String lead = refused.isEmpty()
                ? name + " runs without Redis."
                : "Without Redis, " + name + " answers state-unavailable to " + String.join(" and to ", refused) + ".";
        effects.add(0, lead);
        return Finding.about(
                        name,
                        refused.isEmpty() ? Finding.Severity.WARNING : Finding.Severity.CRITICAL,
                        String.join(" ", effects))
                .withCode("without-redis");
    }
}
