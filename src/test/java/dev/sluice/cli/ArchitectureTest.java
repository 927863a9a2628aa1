package dev.sluice.cli;

import static java.util.Map.entry;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the shape that docs/architecture.md describes. */
class ArchitectureTest {
    private static final String ROOT = "dev.sluice.";

    /** A package may use those of a lower level. The longest prefix decides a package's level. */
    private static final Map<String, Integer> LEVELS = Map.ofEntries(
            entry("transport.netty", 0),
            entry("status", 0),
            entry("core", 1),
            entry("encryption", 2),
            entry("policy", 2),
            entry("pipeline", 3),
            entry("postgres", 3),
            entry("redis", 3),
            entry("cluster", 4),
            entry("redis.lease", 5),
            entry("transport.channel", 5),
            entry("telemetry", 6),
            entry("transport.outbound", 6),
            entry("cache", 7),
            entry("headroom", 7),
            entry("idempotency", 7),
            entry("oauth", 7),
            entry("ratelimit", 7),
            entry("resilience", 7),
            entry("runtime", 8),
            entry("transport.inbound", 9),
            entry("explain", 10),
            entry("admin", 10),
            entry("demo", 11),
            entry("cli", 12));

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.sluice");

    @Test
    void eachPackageUsesOnlyThoseBeneathIt() {
        assertThat(dependencies()
                        .filter(use -> use.getTargetClass().getPackageName().startsWith(ROOT))
                        .filter(use -> !mayUse(partOf(use.getOriginClass()), partOf(use.getTargetClass())))
                        .map(Dependency::getDescription))
                .isEmpty();
    }

    @Test
    void onlyTransportUsesNetty() {
        assertThat(usesOutside("transport", library -> library.startsWith("io.netty.")))
                .isEmpty();
    }

    @Test
    void onlyTransportNettyUsesTheInternalsOfVertx() {
        assertThat(usesOutside("transport.netty", library -> library.matches("io\\.vertx\\..*\\.impl(\\..*)?")))
                .isEmpty();
    }

    @Test
    void noTwoFilesShareAName() throws IOException {
        assertThat(javaFiles("src").stream()
                        .map(file -> file.getFileName().toString())
                        .filter(name -> !name.equals("package-info.java"))
                        .collect(groupingBy(name -> name, counting())))
                .allSatisfy((name, count) -> assertThat(count).as(name).isOne());
    }

    private static Stream<String> usesOutside(String allowed, Predicate<String> isRestrictedPackage) {
        return dependencies()
                .filter(use -> !use.getOriginClass().getName().startsWith(ROOT + allowed + "."))
                .filter(use -> isRestrictedPackage.test(use.getTargetClass().getPackageName()))
                .map(Dependency::getDescription);
    }

    private static Stream<Dependency> dependencies() {
        return CLASSES.stream().flatMap(type -> type.getDirectDependenciesFromSelf().stream());
    }

    private static List<Path> javaFiles(String folder) throws IOException {
        try (Stream<Path> files = Files.walk(Path.of(folder))) {
            return files.filter(file -> file.toString().endsWith(".java")).toList();
        }
    }

    private static boolean mayUse(String user, String used) {
        return user.equals(used) || LEVELS.get(used) < LEVELS.get(user);
    }

    private static String partOf(JavaClass type) {
        String name = type.getPackageName().substring(ROOT.length());
        while (!LEVELS.containsKey(name)) {
            name = name.substring(0, name.lastIndexOf('.'));
        }
        return name;
    }
}
