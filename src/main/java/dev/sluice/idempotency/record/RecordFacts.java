package dev.sluice.idempotency.record;

import io.vertx.core.json.JsonObject;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a record holds beyond the fields of the first release, as one JSON object. It stays text, which is compact and
 * keeps the members that a later release has added.
 */
public record RecordFacts(String json) {
    /** Those of a record that the first release wrote. */
    public static final RecordFacts NONE = new RecordFacts("");

    /** Changes several facts with one parse. */
    public static final class Editor {
        private final JsonObject members;

        private Editor(JsonObject members) {
            this.members = members;
        }

        /** Null removes the fact. */
        public Editor set(Fact fact, @Nullable Object value) {
            if (value == null) {
                members.remove(fact.storedName());
            } else {
                members.put(fact.storedName(), value);
            }
            return this;
        }

        public RecordFacts build() {
            return new RecordFacts(members.encode());
        }
    }

    public Editor edit() {
        return new Editor(parse());
    }

    public RecordFacts with(Fact fact, @Nullable Object value) {
        return edit().set(fact, value).build();
    }

    public boolean has(Fact fact) {
        return holding(fact).containsKey(fact.storedName());
    }

    public @Nullable String text(Fact fact) {
        return holding(fact).getString(fact.storedName());
    }

    /** 0 if absent. */
    public long number(Fact fact) {
        return holding(fact).getLong(fact.storedName(), 0L);
    }

    /** Empty if absent. */
    public JsonObject object(Fact fact) {
        return holding(fact).getJsonObject(fact.storedName(), new JsonObject());
    }

    RecordFacts settled() {
        if (json.isEmpty()) {
            return this;
        }
        Editor editor = edit();
        Stream.of(Fact.values()).filter(fact -> !fact.outlivesSettling()).forEach(fact -> editor.set(fact, null));
        return editor.build();
    }

    /** Most facts that are asked for are absent, and the text shows that without being parsed. */
    private JsonObject holding(Fact fact) {
        return json.contains(fact.storedName()) ? parse() : new JsonObject();
    }

    private JsonObject parse() {
        return json.isEmpty() ? new JsonObject() : new JsonObject(json);
    }
}
