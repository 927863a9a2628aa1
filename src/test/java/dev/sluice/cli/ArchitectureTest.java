package dev.sluice.cli;

import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Holds the arrows between packages. */
class ArchitectureTest {
    private static final String ROOT = "dev.sluice.";
    private static final Set<String> BASE = Set.of("call", "policy", "redis");
    private static final Set<String> FEATURES =
            Set.of("seat", "limit", "headroom", "cache", "once", "upstream", "usage", "events");
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.sluice");

    @Test
    void eachPackageUsesOnlyThoseBeneathIt() {
        assertThat(CLASSES.stream()
                        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                        .filter(use -> use.getTargetClass().getPackageName().startsWith(ROOT))
                        .filter(use -> !mayUse(packageOf(use.getOriginClass()), packageOf(use.getTargetClass())))
                        .map(use -> use.getDescription()))
                .isEmpty();
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching(ROOT + "(*)..").should().beFreeOfCycles().check(CLASSES);
    }

    private static boolean mayUse(String user, String used) {
        return user.equals(used)
                || switch (user) {
                    case "policy", "redis" -> used.equals("call");
                    case "limit" -> BASE.contains(used) || used.equals("seat");
                    case "proxy", "admin" -> BASE.contains(used) || FEATURES.contains(used);
                    case "cli", "demo" -> true;
                    default -> FEATURES.contains(user) && BASE.contains(used);
                };
    }

    private static String packageOf(JavaClass type) {
        return type.getPackageName().substring(ROOT.length());
    }
}
