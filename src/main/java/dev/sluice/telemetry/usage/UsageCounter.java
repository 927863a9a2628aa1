package dev.sluice.telemetry.usage;

import dev.sluice.core.Clock;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallObserver;
import dev.sluice.pipeline.CallTrace;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/** Counts every call in memory, by day in UTC. It is on the proxy's path, so it takes no lock and does no I/O. */
@Singleton
final class UsageCounter implements CallObserver {
    private static final long DAY_MILLIS = Duration.ofDays(1).toMillis();

    private record UsageDay(long number, Map<String, DailyUsage> dailyUsages) {}

    private final Clock clock;
    private final Map<Long, UsageDay> days = new ConcurrentSkipListMap<>();
    private volatile UsageDay latest = new UsageDay(-1, Map.of());

    UsageCounter(Clock clock) {
        this.clock = clock;
    }

    @Override
    public void ended(String upstream, String route, Call call, int status, @Nullable Refusal refusal, long tookNanos) {
        CallTrace trace = call.trace();
        DailyUsage usage = usage(upstream);
        UsageRow row =
                usage.row(route, Objects.requireNonNullElse(call.message().caller(), ""));
        if (trace.writes() > 0) {
            row.add(UsageColumn.SENT, trace.writes());
        }
        if (call.miss()) {
            // The cache's own refresh: the partner saw it, but no caller made it.
            return;
        }
        // A deferred call was counted when its caller made it.
        row.add(UsageColumn.CALLS, call.isDeferred() ? 0 : 1);
        if (refusal != null) {
            row.add(UsageColumn.REFUSED, 1);
        } else if (status >= 500) {
            row.add(UsageColumn.PARTNER_ERRORS, 1);
        }
        if (trace.perValue() != null) {
            usage.perValues.add(trace.perValue());
        }
        String key = trace.cacheKey();
        if (key != null) {
            usage.cacheKeys.add(key);
            if (refusal == null && servedFromCache(trace.cacheResult())) {
                row.add(UsageColumn.CACHE_HITS, 1);
                usage.entries.hit(route, key);
            }
        }
    }

    LocalDate today() {
        return LocalDate.ofEpochDay(clock.epochMillis() / DAY_MILLIS);
    }

    List<DailyUsage> dailyUsages() {
        return days.values().stream()
                .flatMap(day -> day.dailyUsages().values().stream())
                .toList();
    }

    /** Only for a day that has ended. */
    void forget(DailyUsage usage) {
        days.computeIfPresent(usage.day.toEpochDay(), (number, day) -> {
            day.dailyUsages().remove(usage.upstream);
            return day.dailyUsages().isEmpty() ? null : day;
        });
    }

    private static boolean servedFromCache(@Nullable String result) {
        return "l1".equals(result) || "l2".equals(result) || "stale".equals(result) || "joined".equals(result);
    }

    private DailyUsage usage(String upstream) {
        long number = clock.epochMillis() / DAY_MILLIS;
        UsageDay day = latest;
        if (day.number() != number) {
            day = days.computeIfAbsent(number, absent -> new UsageDay(number, new ConcurrentHashMap<>()));
            latest = day;
        }
        DailyUsage usage = day.dailyUsages().get(upstream);
        return usage != null
                ? usage
                : day.dailyUsages()
                        .computeIfAbsent(upstream, absent -> new DailyUsage(LocalDate.ofEpochDay(number), upstream));
    }
}
