package dev.sluice.policy.parse;

import static dev.sluice.policy.parse.SamplePolicies.withUpstream;
import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.vertx.core.json.Json;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.yaml.snakeyaml.Yaml;

/** Holds the editors' schema, the manual and the shipped policies to the parser. */
class SchemaTest {
    private static final String TEXT = read(Path.of("docs/sluice.schema.json"));
    private static final JsonObject ROOT = new JsonObject(TEXT);
    private static final Schema SCHEMA =
            SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7).getSchema(TEXT);

    /** The parser answers an unknown key with those that it knows, so each of the schema's objects is given one. */
    @Test
    void hasTheParsersKeysEverywhere() {
        Map<String, Set<String>> objects = new LinkedHashMap<>();
        findObjects(ROOT, "%s", objects);

        assertThat(objects).hasSizeGreaterThan(12);
        objects.forEach((document, keys) -> {
            Matcher known = Pattern.compile("zzzzzz: unknown key; known here: (.*)")
                    .matcher(SamplePolicies.errors(document.formatted("{zzzzzz: 1}")));
            assertThat(known.find()).as(document).isTrue();
            assertThat(known.group(1).split(", ", -1)).as(document).containsExactlyInAnyOrderElementsOf(keys);
        });
    }

    @Test
    void theManualNamesEveryKey() {
        Map<String, Set<String>> objects = new LinkedHashMap<>();
        findObjects(ROOT, "%s", objects);
        String manual = read(Path.of("docs/policy.md"));

        assertThat(objects.values().stream().flatMap(Set::stream))
                .allMatch(key ->
                        Pattern.compile("[`.]" + key + "[`.]").matcher(manual).find());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | limits: 3 / Minute
            true  | limits: [150/5s, {rate: 9/month, window: fixed, zone: UTC, per: "json:/a"}]
            true  | max-wait: 0
            true  | timeout: 1.5 Seconds
            true  | max-body: 512 kib
            true  | reserve: 12.5%
            true  | breaker: off
            true  | headers: {A: 12, B: true}
            true  | routes: [{match: "PUT, PATCH /a/{b}/**", cache: on, write-through: yes}]
            false | limits: [50]
            false | limits: [{per: caller}]
            false | limits: [{rate: 5/s, per: merchant}]
            false | timeout: 5
            false | max-body: large
            false | reserve: 120%
            false | retries: 11
            false | unmatched: deny
            false | tls: {cert: a.pem}
            false | pause-on: [{status: 99}]
            false | routes: [{match: a}]
            false | routes: [{match: /a, priority: urgent}]
            """)
    void judgesValuesAsTheParserDoes(boolean valid, String line) {
        assertThat(SCHEMA.validate(withUpstream(line), InputFormat.YAML).isEmpty())
                .isEqualTo(valid);
        if (valid) {
            assertThat(SamplePolicies.upstream(line)).isNotNull();
        } else {
            assertThat(SamplePolicies.errors(withUpstream(line))).contains(":4: ");
        }
    }

    @ParameterizedTest
    @MethodSource("shippedPolicies")
    void aShippedPolicyPassesCheckAndTheSchema(Path file) {
        Object aliasesResolved = new Yaml().load(read(file));

        assertThat(PolicyReader.check(file)).allMatch(warning -> warning.contains("not checked"));
        assertThat(SCHEMA.validate(Json.encode(aliasesResolved), InputFormat.JSON))
                .isEmpty();
    }

    static List<Path> shippedPolicies() throws IOException {
        try (Stream<Path> examples = Files.list(Path.of("examples"))) {
            return Stream.concat(
                            examples, Stream.of(Path.of("k8s/base/sluice.yaml"), Path.of("load-tests/sluice.yaml")))
                    .toList();
        }
    }

    /** {@code document} is a policy with {@code %s} at the place that {@code schema} describes. */
    private static void findObjects(JsonObject schema, String document, Map<String, Set<String>> found) {
        if (schema.containsKey("$ref")) {
            String name = schema.getString("$ref").replace("#/definitions/", "");
            findObjects(ROOT.getJsonObject("definitions").getJsonObject(name), document, found);
        }
        for (String choice : List.of("anyOf", "allOf")) {
            schema.getJsonArray(choice, JsonArray.of())
                    .forEach(each -> findObjects((JsonObject) each, document, found));
        }
        if (schema.getValue("additionalProperties") instanceof JsonObject named) {
            findObjects(named, document.formatted("{name: %s}"), found);
        }
        if (schema.getValue("properties") instanceof JsonObject properties) {
            found.put(document, properties.fieldNames());
            for (String key : properties.fieldNames()) {
                findObjects(properties.getJsonObject(key), document.formatted("{" + key + ": %s}"), found);
            }
        }
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
