package dev.sluice.telemetry.usage;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Rows of text and numbers, for JSON or CSV. Empty text means none. */
record UsageTable(List<String> columns, List<List<Object>> rows) {
    private static final Pattern FORMULA = Pattern.compile("^(?:[\\t\\r\\n]|\\s*[=+\\-@＝＋－＠])");
    private static final Pattern PLAIN = Pattern.compile("[\\w./-]*");

    /** With one more row, which has only {@code note}, in its first column. */
    UsageTable withNote(String note) {
        List<Object> row = new ArrayList<>(Collections.nCopies(columns.size(), ""));
        row.set(0, note);
        return new UsageTable(
                columns, Stream.concat(rows.stream(), Stream.of(row)).toList());
    }

    JsonArray json() {
        JsonArray objects = new JsonArray();
        for (List<Object> row : rows) {
            JsonObject object = new JsonObject();
            for (int i = 0; i < columns.size(); i++) {
                object.put(columns.get(i), "".equals(row.get(i)) ? null : row.get(i));
            }
            objects.add(object);
        }
        return objects;
    }

    /** By RFC 4180. Text that a spreadsheet would run as a formula gets an apostrophe first. */
    String csv() {
        return Stream.<List<?>>concat(Stream.of(columns), rows.stream())
                .map(row -> row.stream().map(UsageTable::cell).collect(Collectors.joining(",", "", "\r\n")))
                .collect(Collectors.joining());
    }

    private static String cell(Object value) {
        String text = FORMULA.matcher(value.toString()).find() ? "'" + value : value.toString();
        return PLAIN.matcher(text).matches() ? text : '"' + text.replace("\"", "\"\"") + '"';
    }
}
