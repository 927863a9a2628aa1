package dev.sluice.admin.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.sluice.admin.OpenApiFile;
import jakarta.ws.rs.HttpMethod;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.QueryParam;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OpenApiTest {
    @Test
    void describesEveryAdminResourceWithItsParametersAndNothingElse() throws IOException {
        OpenApiFile api = OpenApiFile.parse(Files.readString(Paths.get("src/main/resources/META-INF/openapi.yaml")));
        Map<String, Set<String>> described = new TreeMap<>();
        api.operations().forEach((name, operation) -> {
            Set<String> inputs = new TreeSet<>();
            operation
                    .path("parameters")
                    .valueStream()
                    .map(api::follow)
                    .forEach(input -> inputs.add(
                            input.get("in").asText() + " " + input.get("name").asText()));
            if (operation.has("requestBody")) {
                inputs.add("body");
            }
            described.put(name, inputs);
        });

        assertThat(described).isEqualTo(resources());
    }

    private static Map<String, Set<String>> resources() {
        Map<String, Set<String>> resources = new TreeMap<>();
        new ClassFileImporter()
                .importPackages("dev.sluice.admin").stream()
                        .filter(type -> type.isAnnotatedWith(Path.class))
                        .flatMap(type -> Stream.of(type.reflect().getMethods()))
                        .filter(method -> path(method).startsWith("/admin/"))
                        .forEach(method -> verb(method)
                                .ifPresent(verb -> resources.put(
                                        verb + " " + path(method),
                                        Stream.of(method.getParameters())
                                                .flatMap(OpenApiTest::input)
                                                .collect(Collectors.toSet()))));
        return resources;
    }

    private static Optional<String> verb(Method method) {
        return Stream.of(method.getAnnotations())
                .flatMap(annotation ->
                        Stream.ofNullable(annotation.annotationType().getAnnotation(HttpMethod.class)))
                .map(HttpMethod::value)
                .findFirst();
    }

    private static String path(Method method) {
        return Stream.of(method.getDeclaringClass().getAnnotation(Path.class), method.getAnnotation(Path.class))
                .filter(Objects::nonNull)
                .map(Path::value)
                .collect(Collectors.joining("/"))
                .replaceAll("/+", "/");
    }

    private static Stream<String> input(Parameter parameter) {
        if (parameter.isAnnotationPresent(PathParam.class)) {
            return Stream.of("path " + parameter.getAnnotation(PathParam.class).value());
        }
        if (parameter.isAnnotationPresent(QueryParam.class)) {
            return Stream.of(
                    "query " + parameter.getAnnotation(QueryParam.class).value());
        }
        return parameter.getType() == byte[].class ? Stream.of("body") : Stream.empty();
    }
}
