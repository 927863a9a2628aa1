package dev.sluice.policy;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A mapping with a fixed set of keys: those that its reader asks for. */
final class Section {
    private final Value whole;
    private final Map<String, Value> entries;
    private final Set<String> known = new LinkedHashSet<>();
    private final List<String> required = new ArrayList<>();

    Section(Value whole, Map<String, Value> entries) {
        this.whole = whole;
        this.entries = entries;
    }

    Value get(String key) {
        known.add(key);
        Value value = entries.get(key);
        return value == null ? whole.missing(key) : value;
    }

    Value require(String key) {
        required.add(key);
        return get(key);
    }

    void reportUnknownKeys() {
        Set<String> misspelt = new HashSet<>();
        entries.forEach((key, value) -> {
            if (!known.contains(key)) {
                NearMiss.among(known, key).ifPresent(misspelt::add);
                value.error("unknown key; " + NearMiss.advice(known, key));
            }
        });
        for (String key : required) {
            if (whole.isMapping() && !entries.containsKey(key) && !misspelt.contains(key)) {
                whole.error("'" + key + "' is missing");
            }
        }
    }
}
