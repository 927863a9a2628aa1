package dev.sluice.policy.parse;

import dev.sluice.policy.syntax.HeaderSyntax;
import dev.sluice.policy.yaml.YamlValue;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** Reads a mapping whose keys are the names of headers. */
final class HeadersReader {
    private HeadersReader() {}

    static Map<String, YamlValue> entries(YamlValue mapping) {
        Map<String, YamlValue> headers = new LinkedHashMap<>();
        Set<String> names = new HashSet<>();
        mapping.entries().forEach((name, value) -> {
            try {
                if (!names.add(HeaderSyntax.lowerName(name))) {
                    value.error("repeated header: names differ only in letter case");
                }
            } catch (IllegalArgumentException e) {
                value.error(String.valueOf(e.getMessage()));
            }
            headers.put(name.strip(), value);
        });
        return headers;
    }
}
