package dev.sluice.usage;

import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** This process's usage of one upstream on one day. Its rows are bounded by the policy's routes and callers. */
final class Tally {
    static final int HOTTEST = 100;

    final LocalDate day;
    final String upstream;
    final Sketch perValues = new Sketch();
    final Sketch cacheKeys = new Sketch();
    final HotEntries entries = new HotEntries();

    private final Map<String, Map<String, Row>> rows = new ConcurrentHashMap<>();

    Tally(LocalDate day, String upstream) {
        this.day = day;
        this.upstream = upstream;
    }

    /** The caller is empty where the policy names none. */
    Row row(String route, String caller) {
        Map<String, Row> callers = rows.get(route);
        Row row = callers == null ? null : callers.get(caller);
        return row != null
                ? row
                : rows.computeIfAbsent(route, absent -> new ConcurrentHashMap<>())
                        .computeIfAbsent(caller, absent -> new Row(route, caller));
    }

    List<Row> rows() {
        return rows.values().stream()
                .flatMap(callers -> callers.values().stream())
                .toList();
    }

    Summary summary() {
        Map<Summary.Key, List<Long>> counts = new HashMap<>();
        Map<String, Long> callers = new HashMap<>();
        Map<String, Long> routes = new HashMap<>();
        for (Row row : rows()) {
            List<Long> now = row.counts();
            counts.put(new Summary.Key(row.route, row.caller), now);
            callers.merge(row.caller, Column.CALLS.in(now), Long::sum);
            routes.merge(row.route, Column.CALLS.in(now), Long::sum);
        }
        return new Summary(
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
