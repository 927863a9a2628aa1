package dev.sluice.telemetry.usage;

import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** This process's usage of one upstream on one day. Its rows are bounded by the policy's routes and callers. */
final class DailyUsage {
    static final int HOTTEST = 100;

    final LocalDate day;
    final String upstream;
    final HyperLogLog perValues = new HyperLogLog();
    final HyperLogLog cacheKeys = new HyperLogLog();
    final HotEntries entries = new HotEntries();

    private final Map<String, Map<String, UsageRow>> rows = new ConcurrentHashMap<>();

    DailyUsage(LocalDate day, String upstream) {
        this.day = day;
        this.upstream = upstream;
    }

    /** The caller is empty where the policy names none. */
    UsageRow row(String route, String caller) {
        Map<String, UsageRow> callers = rows.get(route);
        UsageRow row = callers == null ? null : callers.get(caller);
        return row != null
                ? row
                : rows.computeIfAbsent(route, absent -> new ConcurrentHashMap<>())
                        .computeIfAbsent(caller, absent -> new UsageRow(route, caller));
    }

    List<UsageRow> rows() {
        return rows.values().stream()
                .flatMap(callers -> callers.values().stream())
                .toList();
    }

    UsageSummary summary() {
        Map<UsageSummary.RowKey, List<Long>> counts = new HashMap<>();
        Map<String, Long> callers = new HashMap<>();
        Map<String, Long> routes = new HashMap<>();
        for (UsageRow row : rows()) {
            List<Long> now = row.counts();
            counts.put(new UsageSummary.RowKey(row.route, row.caller), now);
            callers.merge(row.caller, UsageColumn.CALLS.in(now), Long::sum);
            routes.merge(row.route, UsageColumn.CALLS.in(now), Long::sum);
        }
        return new UsageSummary(
                day,
                upstream,
                counts,
                callers,
                routes,
                entries.hottest(HOTTEST),
                perValues.estimate(),
                cacheKeys.estimate());
    }
}
