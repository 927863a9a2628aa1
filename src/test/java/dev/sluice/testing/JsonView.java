package dev.sluice.testing;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Walks through a JSON answer. What is missing reads as empty, so an assertion fails in place of a cast. */
public record JsonView(@Nullable Object value) {

    public JsonView at(String key) {
        return new JsonView(value instanceof JsonObject object ? object.getValue(key) : null);
    }

    public boolean present() {
        return value != null;
    }

    public boolean is(Object other) {
        return other.equals(value);
    }

    public String text() {
        return Objects.toString(value, "");
    }

    public double number() {
        return value instanceof Number number ? number.doubleValue() : 0;
    }

    public long whole() {
        return Math.round(number());
    }

    public List<JsonView> items() {
        return value instanceof JsonArray array
                ? array.stream().map(JsonView::new).toList()
                : List.of();
    }

    public Set<String> keys() {
        return value instanceof JsonObject object ? object.fieldNames() : Set.of();
    }

    public void forEach(BiConsumer<String, JsonView> action) {
        keys().forEach(key -> action.accept(key, at(key)));
    }
}
