package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.policy.model.Policy;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.parse.PolicyReader;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.FileSnapshot;
import dev.sluice.testing.JsonView;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.yaml.snakeyaml.Yaml;

/** Holds the Helm chart and the Kustomize manifests in agreement. {@code k8s/validate} has an API server judge both. */
class ManifestsTest {
    private static final String CHART =
            "helm template sluice k8s/helm/sluice --set-file policy=k8s/base/sluice.yaml --set image.repository=sluice";

    @Test
    void theChartsDefaultsAreTheBase() throws Exception {
        assertSame(objects(CHART), objects("kubectl kustomize k8s/base"));
    }

    @Test
    void theChartsOptionsAreTheComponents() throws Exception {
        Path folder = Files.createDirectories(Path.of("target", "all-components"));
        Files.writeString(folder.resolve("kustomization.yaml"), """
                resources: [../../k8s/base]
                components: [../../k8s/components/redis, ../../k8s/components/monitoring]
                """);
        Map<String, JsonObject> kustomized = objects("kubectl kustomize " + folder);
        kustomized.putAll(objects("k8s/prometheus-rule"));
        assertSame(objects(CHART + " --set redis.bundled=true,monitoring.enabled=true"), kustomized);
    }

    @Test
    void onlyTheAutoscalerOrTheValuesSetTheReplicas() throws Exception {
        assertThat(deployment(objects(CHART)).at("replicas").present()).isFalse();
        Map<String, JsonObject> fixed = objects(CHART + " --set autoscaling.enabled=false,replicas=2");
        assertThat(deployment(fixed).at("replicas").whole()).isEqualTo(2);
        assertThat(fixed).doesNotContainKey("HorizontalPodAutoscaler/sluice");
    }

    @Test
    void theGracePeriodCoversTheDrainAndTheDrainTheLongestCall() throws Exception {
        JsonView pod =
                deployment(objects("kubectl kustomize k8s/base")).at("template").at("spec");
        Duration drain = Units.duration(pod.at("containers").items().get(0).at("env").items().stream()
                .filter(variable -> variable.at("name").is("SLUICE_DRAIN_TIMEOUT"))
                .findAny()
                .orElseThrow()
                .at("value")
                .text());
        assertThat(Duration.ofSeconds(pod.at("terminationGracePeriodSeconds").whole()))
                .isGreaterThanOrEqualTo(drain.plusSeconds(5));

        Policy policy = PolicyReader.read(Path.of("k8s/base/sluice.yaml"), Map.of(), new FileSnapshot(), false);
        for (Upstream upstream : policy.upstreams().values()) {
            for (Route route : upstream.allRoutes()) {
                // New calls are taken for 5 s after the signal, and a retry waits for up to 2 s.
                Duration attempt = upstream.endpoint()
                        .connectTimeout()
                        .plus(route.timeout())
                        .plusSeconds(2);
                assertThat(route.maxWait().plusSeconds(5).plus(attempt.multipliedBy(route.retries() + 1)))
                        .isLessThanOrEqualTo(drain);
            }
        }
    }

    private static void assertSame(Map<String, JsonObject> chart, Map<String, JsonObject> kustomized) {
        assertThat(chart.keySet()).isEqualTo(kustomized.keySet()).contains("Deployment/sluice");
        chart.forEach((name, object) -> assertThat(canonical("", object).toString())
                .as(name)
                .isEqualTo(canonical("", kustomized.get(name)).toString()));
    }

    /** Leaves out what may differ: the release's label, the image's tag, and the order of members and of variables. */
    private static Object canonical(String name, Object value) {
        if (value instanceof JsonObject object) {
            Map<String, Object> members = new TreeMap<>();
            object.fieldNames().forEach(member -> members.put(member, canonical(member, object.getValue(member))));
            members.remove("app.kubernetes.io/instance");
            return members;
        }
        if (value instanceof JsonArray array) {
            Stream<String> items =
                    array.stream().map(item -> canonical("", item).toString());
            return (name.equals("env") ? items.sorted() : items).toList();
        }
        return name.equals("image") ? value.toString().replaceFirst("^sluice:.*", "sluice") : value;
    }

    private static JsonView deployment(Map<String, JsonObject> objects) {
        return new JsonView(objects.get("Deployment/sluice")).at("spec");
    }

    @SuppressWarnings("unchecked")
    private static Map<String, JsonObject> objects(String command) throws Exception {
        Process process = new ProcessBuilder(command.split(" "))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        Map<String, JsonObject> objects = new TreeMap<>();
        for (Object document : new Yaml().loadAll(process.getInputStream())) {
            if (document != null) {
                JsonObject object = new JsonObject((Map<String, Object>) document);
                objects.put(
                        object.getString("kind") + "/"
                                + object.getJsonObject("metadata").getString("name"),
                        object);
            }
        }
        assertThat(process.waitFor()).as(command).isZero();
        return objects;
    }
}
