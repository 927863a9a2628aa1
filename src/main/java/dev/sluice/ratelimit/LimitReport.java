package dev.sluice.ratelimit;

import dev.sluice.cluster.membership.Seat;
import dev.sluice.policy.model.Quota;
import dev.sluice.ratelimit.pause.Pauses;
import dev.sluice.ratelimit.rules.LimitScope;
import dev.sluice.ratelimit.rules.LimitWindow;
import dev.sluice.status.ConcurrencyStatus;
import dev.sluice.status.LimitStatus;
import dev.sluice.status.LimiterStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One upstream's part of {@code /admin/status}. */
final class LimitReport {
    private LimitReport() {}

    static LimiterStatus of(UpstreamLimiter limiter, @Nullable String limitsOf, boolean singleNode) {
        Seat seat = limiter.seat();
        Quota quota = limiter.rules().quota();
        List<LimitStatus> limits = new ArrayList<>();
        for (LimitScope scope : limiter.rules().scopes()) {
            for (LimitWindow window : scope.windows()) {
                limits.add(new LimitStatus(
                        window.label(),
                        scope.route(),
                        scope.per() == null ? null : scope.per().text(),
                        window.count(),
                        window.length(),
                        limiter.usage().used(limiter.usage().level(scope, window), window),
                        window.shadow()));
            }
        }
        long paused = limiter.pauses().remaining(Pauses.ALL);
        Seat.Mode mode = seat.mode() == Seat.Mode.SHARE && !quota.shares() ? Seat.Mode.UNAVAILABLE : seat.mode();
        return new LimiterStatus(
                singleNode ? "memory" : mode.name().toLowerCase(Locale.ROOT),
                seat.fraction(),
                limits,
                limiter.queued(),
                quota.maxQueue(),
                limiter.queuedFlows(),
                quota.fairPer() == null ? "caller" : quota.fairPer().text(),
                limitsOf,
                paused,
                limiter.pauses().pausedKeys(),
                quota.concurrency() == 0 ? null : new ConcurrencyStatus(quota.concurrency(), limiter.inFlight()));
    }
}
