package dev.sluice.admin;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A forgiving view of JSON. A replica of another version may report less, and what is missing reads as nothing. */
record Node(@Nullable Object value) {

    Node at(String key) {
        return new Node(value instanceof JsonObject object ? object.getValue(key) : null);
    }

    boolean present() {
        return value != null;
    }

    boolean is(Object other) {
        return other.equals(value);
    }

    String text() {
        return Objects.toString(value, "");
    }

    double number() {
        return value instanceof Number number ? number.doubleValue() : 0;
    }

    long whole() {
        return Math.round(number());
    }

    List<Node> items() {
        return value instanceof JsonArray array ? array.stream().map(Node::new).toList() : List.of();
    }

    Set<String> keys() {
        return value instanceof JsonObject object ? object.fieldNames() : Set.of();
    }

    void forEach(BiConsumer<String, Node> action) {
        keys().forEach(key -> action.accept(key, at(key)));
    }
}
