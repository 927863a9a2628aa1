package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.Clock;
import io.netty.buffer.ByteBuf;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Finds in seconds, and without GraalVM, the commonest way to break the native build. */
class NativeImageTest {
    private static final Path OPTIONS =
            Path.of("src/main/resources/META-INF/native-image/dev.sluice/sluice/native-image.properties");
    private static final List<Class<?>> OF_THE_PROCESS =
            List.of(Buffer.class, ByteBuf.class, Body.class, Answer.class, Clock.class, RandomGenerator.class);

    @Test
    void classesWhoseConstantsCannotBeBuiltInAreInitializedAtRunTime() throws IOException {
        List<String> listed = Pattern.compile("--initialize-at-run-time=(\\S+)")
                .matcher(Files.readString(OPTIONS))
                .results()
                .map(option -> option.group(1))
                .toList();

        assertThat(new ClassFileImporter()
                        .withImportOption(new ImportOption.DoNotIncludeTests()).importPackages("dev.sluice").stream()
                                .filter(type ->
                                        type.getFields().stream().anyMatch(NativeImageTest::belongsToTheProcess))
                                .map(type -> type.getName()))
                .as("the classes that %s must list", OPTIONS)
                .isNotEmpty()
                .isSubsetOf(listed);
    }

    private static boolean belongsToTheProcess(JavaField field) {
        return field.getModifiers().contains(JavaModifier.STATIC)
                && OF_THE_PROCESS.stream().anyMatch(field.getRawType()::isAssignableTo);
    }
}
