package dev.sluice.admin;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.networknt.schema.InputFormat;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** The description of the admin API, to hold real calls against. */
public record OpenApiFile(JsonNode document) {
    public static OpenApiFile parse(String yaml) {
        try {
            return new OpenApiFile(new YAMLMapper().readTree(yaml));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** By method and path, as in {@code GET /admin/status}. */
    public Map<String, JsonNode> operations() {
        Map<String, JsonNode> operations = new TreeMap<>();
        document.get("paths")
                .forEachEntry((path, methods) -> methods.forEachEntry((method, operation) ->
                        operations.put(method.toUpperCase(Locale.ROOT) + " " + path, operation)));
        return operations;
    }

    public JsonNode follow(JsonNode node) {
        return node.has("$ref") ? document.at(node.get("$ref").asText().substring(1)) : node;
    }

    /** What is wrong with {@code json}. A field that is not described is wrong, unless its object says that it is open. */
    List<String> faults(JsonNode schema, String json) {
        assertThat(schema.isObject()).as("a schema for %s", json).isTrue();
        ObjectNode strict = schema.deepCopy();
        strict.set("components", document.get("components").deepCopy());
        close(strict);
        return SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
                .getSchema(strict)
                .validate(json, InputFormat.JSON)
                .stream()
                .map(Object::toString)
                .toList();
    }

    private static void close(JsonNode node) {
        node.forEach(OpenApiFile::close);
        if (node instanceof ObjectNode object && node.has("properties") && !node.has("additionalProperties")) {
            object.put("additionalProperties", false);
        }
    }
}
