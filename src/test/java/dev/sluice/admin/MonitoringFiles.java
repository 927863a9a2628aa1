package dev.sluice.admin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;

/** The files in {@code monitoring/}. */
final class MonitoringFiles {
    private MonitoringFiles() {}

    static JsonNode read(String name) {
        try {
            return new YAMLMapper().readTree(Path.of("monitoring", name).toFile());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Every PromQL expression in a file. */
    static List<String> queries(String name) {
        return read(name).findValuesAsText("expr");
    }
}
