package dev.sluice.explain;

import dev.sluice.core.Refusal;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a policy would do with a call: as a table for people, and as JSON for programs. */
public final class Explanation {
    /** {@code line} is null for a default. */
    private record Row(String topic, String text, @Nullable Integer line) {}

    private final String file;
    private final List<Row> rows = new ArrayList<>();
    private final JsonObject facts = new JsonObject();
    private @Nullable Refusal refusal;

    Explanation(String file) {
        this.file = file;
        Stream.of("upstream", "url", "route", "caller", "key", "lock", "cache", "retries")
                .forEach(facts::putNull);
        facts.put("limits", new JsonArray());
    }

    /** Whether the call would be refused whatever the state of the limits, the keys and the partner. */
    public boolean refused() {
        return refusal != null;
    }

    public String toText() {
        StringBuilder text = new StringBuilder();
        if (refusal != null) {
            text.append(String.format(
                    "%-12s%d %s: %s%n",
                    "refused", refusal.problem().status(), refusal.problem().code(), refusal.detail()));
        }
        for (Row row : rows) {
            text.append(String.format(
                    "%-12s%s%s%n",
                    row.topic(), row.text(), row.line() == null ? "" : "  (" + file + ":" + row.line() + ")"));
        }
        return text.toString();
    }

    public JsonObject toJson() {
        JsonObject why = refusal == null
                ? null
                : JsonObject.of(
                        "status",
                        refusal.problem().status(),
                        "error",
                        refusal.problem().code(),
                        "detail",
                        refusal.detail());
        return JsonObject.of("file", file, "refused", why)
                .mergeIn(facts)
                .put(
                        "rules",
                        new JsonArray(rows.stream()
                                .map(row -> JsonObject.of("topic", row.topic(), "text", row.text(), "line", row.line()))
                                .toList()));
    }

    void add(String topic, String text, @Nullable Integer line) {
        rows.add(new Row(topic, text, line));
    }

    /** Also gives programs {@code fact}, under the topic's name. */
    void add(String topic, String text, @Nullable Integer line, Object fact) {
        add(topic, text, line);
        facts.put(topic, fact instanceof JsonObject object ? object.put("line", line) : fact);
    }

    void addLimit(String text, @Nullable Integer line, JsonObject fact) {
        add("limit", text, line);
        facts.getJsonArray("limits").add(fact.put("line", line));
    }

    /** A live call ends at its first refusal, so a later one is not shown. */
    void refuse(@Nullable Refusal next) {
        refusal = refusal == null ? next : refusal;
    }

    /** Runs a step that a live call takes too. Gives null if it refuses the call. */
    <T> @Nullable T attempt(Supplier<@Nullable T> step) {
        try {
            return step.get();
        } catch (Refusal refused) {
            refuse(refused);
            return null;
        }
    }

    /** In the largest unit of the policy language that gives a whole number. */
    static String words(Duration time) {
        long millis = time.toMillis();
        return millis == 0
                ? "0"
                : Stream.of(
                                Map.entry(86_400_000L, "d"),
                                Map.entry(3_600_000L, "h"),
                                Map.entry(60_000L, "min"),
                                Map.entry(1000L, "s"))
                        .filter(unit -> millis % unit.getKey() == 0)
                        .findFirst()
                        .map(unit -> millis / unit.getKey() + unit.getValue())
                        .orElse(millis + "ms");
    }
}
