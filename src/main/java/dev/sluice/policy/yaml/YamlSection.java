package dev.sluice.policy.yaml;

import dev.sluice.policy.syntax.SpellingSuggestions;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A mapping with a fixed set of keys: those that its reader asks for. */
public final class YamlSection {
    private final YamlValue whole;
    private final Map<String, YamlValue> entries;
    private final Set<String> known = new LinkedHashSet<>();
    private final List<String> required = new ArrayList<>();

    public YamlSection(YamlValue whole, Map<String, YamlValue> entries) {
        this.whole = whole;
        this.entries = entries;
    }

    public YamlValue get(String key) {
        known.add(key);
        YamlValue value = entries.get(key);
        return value == null ? whole.missing(key) : value;
    }

    public YamlValue require(String key) {
        required.add(key);
        return get(key);
    }

    void reportUnknownKeys() {
        Set<String> misspelt = new HashSet<>();
        entries.forEach((key, value) -> {
            if (!known.contains(key)) {
                SpellingSuggestions.among(known, key).ifPresent(misspelt::add);
                value.error("unknown key; " + SpellingSuggestions.advice(known, key));
            }
        });
        for (String key : required) {
            if (whole.isMapping() && !entries.containsKey(key) && !misspelt.contains(key)) {
                whole.error("'" + key + "' is missing");
            }
        }
    }
}
