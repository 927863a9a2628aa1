package dev.sluice.policy;

import static dev.sluice.policy.parse.SamplePolicies.withUpstream;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.policy.model.Policy;
import dev.sluice.policy.model.Secret;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.Statuses;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PolicyWatcherTest {
    private final FakeLoop loop = new FakeLoop();
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final List<String> events = new ArrayList<>();
    private final List<Policy> told = new ArrayList<>();
    private PolicyWatcher policies;

    @TempDir
    Path folder;

    @Test
    void tellsOfTheCurrentPolicyFirstAndThenOnlyOfChanges() throws IOException {
        start("retries: 2");
        write("retries: 2");
        settle();
        write("retries: 3");
        settle();
        settle();

        assertThat(retries()).containsExactly(2, 3);
        assertThat(events).containsExactly("reload");
        assertThat(config().getString("hash"))
                .isEqualTo(told.get(1).hash())
                .isNotEqualTo(told.get(0).hash());
    }

    @Test
    void keepsTheLastGoodPolicyUntilTheFileIsMended() throws IOException {
        Path file = start("retries: 2");
        write("retires: 3");
        settle();
        settle();
        assertThat(config().getString("error")).contains(":4: ", "'retries'");
        assertThat(meters.get("sluice.config.valid").gauge().value()).isZero();

        Files.delete(file);
        settle();
        assertThat(config().getString("error")).contains("does not exist");
        assertThat(retries()).containsExactly(2);

        write("retries: 2");
        settle();
        assertThat(config().getMap()).containsEntry("error", null);
        assertThat(events).containsExactly("reload-rejected", "reload-rejected", "reload");
    }

    @Test
    void rejectsWholeAPolicyThatCannotBeApplied() throws IOException {
        start("retries: 2");
        write("retries: 9");
        settle();
        assertThat(retries()).containsExactly(2);
        assertThat(events).containsExactly("aborted", "reload-rejected");
        assertThat(config().getString("hash")).isEqualTo(told.get(0).hash());
        assertThat(config().getString("error")).contains("cannot be applied").doesNotContain("hunter2");
    }

    @Test
    void skipsAFileThatIsStillBeingWritten() throws IOException {
        start("retries: 2");
        write("");
        poll(PolicyFile.STILL_POLLS);
        write("retries: 3");
        settle();

        assertThat(retries()).containsExactly(2, 3);
    }

    @Test
    void followsASecretThatComesLateAndThenRotates() throws IOException {
        start("");
        write("headers:\n  A: ${file:secret}");
        settle();
        for (String secret : List.of("first", "second")) {
            Files.writeString(folder.resolve("secret"), secret);
            settle();
            assertThat(policies.current().upstreams().get("pg").endpoint().headers())
                    .containsEntry("A", new Secret(secret));
        }
    }

    @Test
    void followsAConfigMapsSymlinkSwap() throws IOException {
        publish(2);
        watch(Files.createSymbolicLink(folder.resolve("sluice.yaml"), Path.of("..data/sluice.yaml")));
        publish(3);
        settle();

        assertThat(retries()).containsExactly(2, 3);
    }

    private void publish(int retries) throws IOException {
        Path version = Files.createDirectory(folder.resolve(".." + retries));
        Files.writeString(version.resolve("sluice.yaml"), withUpstream("retries: " + retries));
        Path link = Files.createSymbolicLink(folder.resolve("..next"), version.getFileName());
        Files.move(link, folder.resolve("..data"), StandardCopyOption.ATOMIC_MOVE);
    }

    private Path start(String lines) throws IOException {
        Path file = write(lines);
        watch(file);
        return file;
    }

    private void watch(Path file) {
        policies = new PolicyWatcher(file, loop, (kind, upstream, text) -> events.add(kind), meters);
        policies.applyWith((policy, change) -> {
            change.onCommit(() -> told.add(policy));
            change.onAbort(() -> events.add("aborted"));
            if (policy.upstreams().get("pg").fallback().retries() == 9) {
                throw new IllegalStateException("hunter2");
            }
        });
    }

    private Path write(String lines) throws IOException {
        return Files.writeString(folder.resolve("sluice.yaml"), withUpstream(lines));
    }

    private void settle() {
        poll(PolicyFile.STILL_POLLS + 1);
    }

    private void poll(int times) {
        for (int i = 0; i < times; i++) {
            policies.poll();
            loop.advance(250);
        }
    }

    private List<Integer> retries() {
        return told.stream()
                .map(policy -> policy.upstreams().get("pg").fallback().retries())
                .toList();
    }

    private JsonObject config() {
        return Statuses.of(policies).getJsonObject("config");
    }
}
