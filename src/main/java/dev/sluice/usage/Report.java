package dev.sluice.usage;

import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** The usage of some days, as tables. Building them can take a while, so it is not for the coordinator. */
public final class Report {
    public static final List<String> TABLES = List.of("counts", "callers", "routes", "entries", "distinct");

    private record Ranked(String upstream, String name) {}

    private final List<Summary> summaries;
    private final boolean partial;

    Report(List<Summary> summaries, boolean partial) {
        this.summaries = summaries.stream()
                .sorted(Comparator.comparing(Summary::day).thenComparing(Summary::upstream))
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
        for (Column column : Column.values()) {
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

    /** One of {@link #TABLES}. */
    public String csv(String name, int top) {
        return table(name, top).csv();
    }

    private Table table(String name, int top) {
        return switch (name) {
            case "counts" -> counts();
            case "callers" -> ranking(List.of("upstream", "caller", "calls"), Summary::callers, List::of, top);
            case "routes" -> ranking(List.of("upstream", "route", "calls"), Summary::routes, List::of, top);
            case "entries" ->
                ranking(
                        List.of("upstream", "entry", "route", "hits"),
                        Summary::entries,
                        entry -> List.of(entry.split(" ", 2)),
                        top);
            case "distinct" -> distinct();
            default -> throw new IllegalArgumentException(name);
        };
    }

    private Table counts() {
        List<String> columns = new ArrayList<>(List.of("day", "upstream", "route", "caller"));
        Stream.of(Column.values()).forEach(column -> columns.add(column.label));
        List<List<Object>> rows = new ArrayList<>();
        for (Summary summary : summaries) {
            Map<Summary.Key, List<Long>> sorted =
                    new TreeMap<>(Comparator.comparing(Summary.Key::route).thenComparing(Summary.Key::caller));
            sorted.putAll(summary.rows());
            sorted.forEach((key, counts) -> {
                List<Object> row = new ArrayList<>(
                        List.of(summary.day().toString(), summary.upstream(), key.route(), key.caller()));
                row.addAll(counts);
                rows.add(row);
            });
        }
        return new Table(columns, rows);
    }

    private Table ranking(
            List<String> columns,
            Function<Summary, Map<String, Long>> scores,
            Function<String, List<String>> cells,
            int top) {
        Map<Ranked, Long> totals =
                new TreeMap<>(Comparator.comparing(Ranked::upstream).thenComparing(Ranked::name));
        for (Summary summary : summaries) {
            scores.apply(summary)
                    .forEach((name, score) -> totals.merge(new Ranked(summary.upstream(), name), score, Long::sum));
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
        return new Table(columns, rows);
    }

    private Table distinct() {
        return new Table(
                List.of("day", "upstream", "per-values", "cache-keys"),
                summaries.stream()
                        .map(s -> List.<Object>of(s.day().toString(), s.upstream(), s.perValues(), s.cacheKeys()))
                        .toList());
    }
}
