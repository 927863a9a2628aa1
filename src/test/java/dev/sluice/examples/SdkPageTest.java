package dev.sluice.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Keeps the page "Connect your SDK" equal to code that the tests run. */
class SdkPageTest {
    private static final Pattern BLOCK =
            Pattern.compile("(?m)(?:^<!-- from (\\S+) -->\\n)?^```\\w+\\n([^`]*+(?:`[^`]++)*+)```");

    @Test
    void everyCodeBlockIsPartOfTheFileThatItNames() {
        List<MatchResult> blocks = BLOCK.matcher(RunningExample.read(Path.of("docs/sdks.md")))
                .results()
                .toList();

        assertThat(blocks).hasSizeGreaterThanOrEqualTo(6).allSatisfy(block -> {
            assertThat(block.group(1)).as("the source of %s", block.group(2)).isNotNull();
            assertThat(unindented(RunningExample.read(Path.of(block.group(1))))).contains(unindented(block.group(2)));
        });
    }

    private static String unindented(String code) {
        return code.lines().map(String::strip).collect(Collectors.joining("\n"));
    }
}
