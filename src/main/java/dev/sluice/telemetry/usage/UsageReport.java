package dev.sluice.telemetry.usage;

import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** The usage of some days, as tables. Building them can take a while, so it is not for the coordinator. */
public final class UsageReport {
    public static final List<String> TABLES = List.of("counts", "callers", "routes", "entries", "distinct");

    private record RankedName(String upstream, String name) {}

    private final List<UsageSummary> summaries;
    private final boolean partial;

    UsageReport(List<UsageSummary> summaries, boolean partial) {
        this.summaries = summaries.stream()
                .sorted(Comparator.comparing(UsageSummary::day).thenComparing(UsageSummary::upstream))
                .toList();
        this.partial = partial;
    }

    /** Whether counts are missing because Redis is away. */
    public boolean partial() {
        return partial;
    }

    /** Every table, with the rankings cut at {@code top}. */
    public JsonObject json(int top) {
        JsonObject totals = new JsonObject();
        for (UsageColumn column : UsageColumn.values()) {
            totals.put(
                    column.label,
                    summaries.stream()
                            .flatMap(summary -> summary.rows().values().stream())
                            .mapToLong(column::in)
                            .sum());
        }
        JsonObject json = JsonObject.of("partial", partial, "totals", totals);
        TABLES.forEach(name -> json.put(name, table(name, top).json()));
        return json;
    }

    /** One of {@link #TABLES}. A partial one ends with a row that says so, since a saved file has no headers. */
    public String csv(String name, int top) {
        UsageTable table = table(name, top);
        return (partial ? table.withNote("PARTIAL: Redis could not be read or written, so counts are missing") : table)
                .csv();
    }

    private UsageTable table(String name, int top) {
        return switch (name) {
            case "counts" -> counts();
            case "callers" -> ranking(List.of("upstream", "caller", "calls"), UsageSummary::callers, List::of, top);
            case "routes" -> ranking(List.of("upstream", "route", "calls"), UsageSummary::routes, List::of, top);
            case "entries" ->
                ranking(
                        List.of("upstream", "entry", "route", "hits"),
                        UsageSummary::entries,
                        entry -> List.of(entry.split(" ", 2)),
                        top);
            case "distinct" -> distinct();
            default -> throw new IllegalArgumentException(name);
        };
    }

    private UsageTable counts() {
        List<String> columns = new ArrayList<>(List.of("day", "upstream", "route", "caller"));
        Stream.of(UsageColumn.values()).forEach(column -> columns.add(column.label));
        List<List<Object>> rows = new ArrayList<>();
        for (UsageSummary summary : summaries) {
            Map<UsageSummary.RowKey, List<Long>> sorted = new TreeMap<>(
                    Comparator.comparing(UsageSummary.RowKey::route).thenComparing(UsageSummary.RowKey::caller));
            sorted.putAll(summary.rows());
            sorted.forEach((key, counts) -> {
                List<Object> row = new ArrayList<>(
                        List.of(summary.day().toString(), summary.upstream(), key.route(), key.caller()));
                row.addAll(counts);
                rows.add(row);
            });
        }
        return new UsageTable(columns, rows);
    }

    private UsageTable ranking(
            List<String> columns,
            Function<UsageSummary, Map<String, Long>> scores,
            Function<String, List<String>> cells,
            int top) {
        Map<RankedName, Long> totals =
                new TreeMap<>(Comparator.comparing(RankedName::upstream).thenComparing(RankedName::name));
        for (UsageSummary summary : summaries) {
            scores.apply(summary)
                    .forEach((name, score) -> totals.merge(new RankedName(summary.upstream(), name), score, Long::sum));
        }
        List<List<Object>> rows = new ArrayList<>();
        totals.entrySet().stream()
                .filter(total -> total.getValue() > 0)
                .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                .limit(top)
                .forEachOrdered(total -> {
                    List<Object> row = new ArrayList<>(List.of(total.getKey().upstream()));
                    row.addAll(cells.apply(total.getKey().name()));
                    row.add(total.getValue());
                    rows.add(row);
                });
        return new UsageTable(columns, rows);
    }

    private UsageTable distinct() {
        return new UsageTable(
                List.of("day", "upstream", "per-values", "cache-keys"),
                summaries.stream()
                        .map(s -> List.<Object>of(s.day().toString(), s.upstream(), s.perValues(), s.cacheKeys()))
                        .toList());
    }
}
