package dev.sluice.admin;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MonitoringTest {
    private final List<JsonNode> alerts = MonitoringFiles.read("alerts.yaml").findParents("alert");

    @Test
    void theAlertsPassTheirUnitTests() throws Exception {
        promtool("test", "rules", "monitoring/alerts-test.yaml");
    }

    @Test
    void eachAlertHasATestInWhichItFiresAndOneInWhichItIsQuiet() {
        Map<Boolean, Set<String>> tested = MonitoringFiles.read("alerts-test.yaml").findParents("alertname").stream()
                .collect(Collectors.partitioningBy(
                        test -> test.get("exp_alerts").isEmpty(),
                        Collectors.mapping(test -> test.get("alertname").asText(), Collectors.toSet())));

        assertThat(tested.values()).allSatisfy(names -> assertThat(names).hasSameElementsAs(names()));
    }

    @Test
    void eachAlertLinksToItsEntryInTheRunbook() throws IOException {
        List<String> entries = Files.readAllLines(Path.of("docs/runbook.md")).stream()
                .filter(line -> line.startsWith("### "))
                .map(line -> line.substring("### ".length()))
                .toList();

        assertThat(entries).containsExactlyInAnyOrderElementsOf(names());
        assertThat(alerts)
                .allSatisfy(
                        alert -> assertThat(alert.at("/annotations/runbook_url").asText())
                                .isEqualTo("docs/runbook.md#"
                                        + alert.get("alert").asText().toLowerCase(Locale.ROOT)));
    }

    @Test
    void theDashboardsQueriesAreValid(@TempDir Path folder) throws Exception {
        JsonArray rules = new JsonArray();
        for (String query : MonitoringFiles.queries("dashboard.json")) {
            rules.add(JsonObject.of("record", "panel" + rules.size(), "expr", query.replace("$__rate_interval", "1m")));
        }
        JsonObject file = JsonObject.of("groups", JsonArray.of(JsonObject.of("name", "dashboard", "rules", rules)));

        assertThat(rules).isNotEmpty();
        promtool(
                "check",
                "rules",
                Files.writeString(folder.resolve("rules.json"), file.encode()).toString());
    }

    private List<String> names() {
        return alerts.stream().map(alert -> alert.get("alert").asText()).toList();
    }

    private static void promtool(String... words) throws Exception {
        Process process = new ProcessBuilder(
                        Stream.concat(Stream.of("promtool"), Stream.of(words)).toList())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }
}
