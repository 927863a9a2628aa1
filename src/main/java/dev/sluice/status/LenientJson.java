package dev.sluice.status;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads an object that a replica of any release wrote. A member that is missing or has another type reads as empty. */
public final class LenientJson {
    private final JsonObject object;

    public LenientJson(JsonObject object) {
        this.object = object;
    }

    /** The object as it was written. */
    public JsonObject raw() {
        return object;
    }

    public String text(String name) {
        return Objects.requireNonNullElse(optionalText(name), "");
    }

    public @Nullable String optionalText(String name) {
        return object.getValue(name) instanceof String text ? text : null;
    }

    public boolean flag(String name) {
        return Boolean.TRUE.equals(object.getValue(name));
    }

    public boolean has(String name) {
        return object.getValue(name) != null;
    }

    public long whole(String name) {
        return object.getValue(name) instanceof Number number ? number.longValue() : 0;
    }

    public double number(String name) {
        return Objects.requireNonNullElse(optionalNumber(name), 0.0);
    }

    public @Nullable Double optionalNumber(String name) {
        return object.getValue(name) instanceof Number number ? number.doubleValue() : null;
    }

    public LenientJson object(String name) {
        return new LenientJson(object.getValue(name) instanceof JsonObject inner ? inner : new JsonObject());
    }

    public <T> @Nullable T optional(String name, Function<LenientJson, T> reader) {
        return object.getValue(name) instanceof JsonObject inner ? reader.apply(new LenientJson(inner)) : null;
    }

    public <T> List<T> list(String name, Function<LenientJson, T> reader) {
        return items(name, JsonObject.class).map(LenientJson::new).map(reader).toList();
    }

    public List<String> texts(String name) {
        return items(name, String.class).toList();
    }

    public long[] wholes(String name) {
        return items(name, Number.class).mapToLong(Number::longValue).toArray();
    }

    /** Reads each member of the object {@code name}, in order. {@code reader} gets that object and a member's name. */
    public <T> Map<String, T> map(String name, BiFunction<LenientJson, String, T> reader) {
        LenientJson inner = object(name);
        Map<String, T> values = new LinkedHashMap<>();
        inner.object.fieldNames().forEach(member -> values.put(member, reader.apply(inner, member)));
        return values;
    }

    private <T> Stream<T> items(String name, Class<T> type) {
        return object.getValue(name) instanceof JsonArray array
                ? array.stream().filter(type::isInstance).map(type::cast)
                : Stream.empty();
    }
}
