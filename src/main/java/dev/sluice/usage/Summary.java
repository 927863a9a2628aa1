package dev.sluice.usage;

import java.time.LocalDate;
import java.util.List;
import java.util.Map;

/**
 * One upstream's usage on one day, as read from memory or from Redis.
 *
 * @param rows counts in the order of {@link Column}
 * @param callers calls by caller
 * @param routes calls by route
 * @param entries hits by the names of {@link HotEntries#hottest}
 */
record Summary(
        LocalDate day,
        String upstream,
        Map<Key, List<Long>> rows,
        Map<String, Long> callers,
        Map<String, Long> routes,
        Map<String, Long> entries,
        long perValues,
        long cacheKeys) {

    record Key(String route, String caller) {}
}
