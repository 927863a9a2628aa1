package dev.sluice.telemetry.usage;

import java.time.LocalDate;
import java.util.List;
import java.util.Map;

/**
 * One upstream's usage on one day, as read from memory or from Redis.
 *
 * @param rows counts in the order of {@link UsageColumn}
 * @param callers calls by caller
 * @param routes calls by route
 * @param entries hits by the names of {@link HotEntries#hottest}
 */
record UsageSummary(
        LocalDate day,
        String upstream,
        Map<RowKey, List<Long>> rows,
        Map<String, Long> callers,
        Map<String, Long> routes,
        Map<String, Long> entries,
        long perValues,
        long cacheKeys) {

    record RowKey(String route, String caller) {}
}
