package dev.sluice.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Edits a running gateway's policy the way a kubelet does: a new folder, then one swap of the link to it. */
class ReloadIT {
    private static Path mount;
    private static Partner partner;
    private static Gateway gateway;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        mount = folder;
        partner = new Partner();
        project(policy("first", "retries: 1"), "one");
        for (String name : List.of("sluice.yaml", "secret")) {
            Files.createSymbolicLink(mount.resolve(name), Path.of("..data", name));
        }
        gateway = new Gateway("")
                .env("SLUICE_CONFIG", mount.resolve("sluice.yaml").toString())
                .env("SLUICE_REDIS_DEADLINE", "2 Seconds")
                .start();
    }

    @AfterAll
    static void stop() {
        gateway.close();
        partner.close();
    }

    @Test
    void keepsWhatWasSpentWhenTheRateChanges() throws IOException {
        apply(policy("spent", "limits: [3/h]"));
        assertThat(tally("/spent/", 4)).isEqualTo(Map.of("200", 3L, "429 rate-limited not-sent", 1L));

        apply(policy("spent", "limits: [100/s, 5/2h]"));

        assertThat(tally("/spent/", 4)).isEqualTo(Map.of("200", 2L, "429 rate-limited not-sent", 2L));
    }

    @Test
    void keepsAWaitingCallAndSendsItUnderTheNewLimit() throws IOException {
        apply(policy("waits", "limits: [1/10min], max-wait: 1h"));
        assertThat(gateway.get("/waits/").status()).isEqualTo(200);
        Future<Http.Reply> waiting = gateway.request("GET", "/waits/").start();
        Await.until("the call waits", () -> gateway.metric("sluice_queue_waiting", "upstream=\"waits\"") == 1);

        apply(policy("waits", "limits: [2/10min], max-wait: 1h"));

        assertThat(Await.result(waiting).status()).isEqualTo(200);
    }

    @Test
    void keepsTheLastGoodPolicyUntilABrokenOneIsMended() throws IOException {
        apply(policy("kept", "limits: [1/h]"));
        String hash = config("hash");

        project(policy("kept", "limts: [9/h]"), "one");
        Await.until("the file is rejected", () -> config("error") != null);

        assertThat(config("error")).contains("sluice.yaml:2:", "did you mean 'limits'?");
        assertThat(config("hash")).isEqualTo(hash);
        assertThat(gateway.metric("sluice_config_valid")).isZero();
        assertThat(tally("/kept/", 2)).isEqualTo(Map.of("200", 1L, "429 rate-limited not-sent", 1L));

        apply(policy("kept", "limits: [9/h]"));
        assertThat(config("error")).isNull();
        assertThat(gateway.get("/kept/").status()).isEqualTo(200);
    }

    @Test
    void followsASecretThatChangesAlone() throws IOException {
        String policy = policy("signed", "headers: {Authorization: 'Basic ${file:secret}'}");
        apply(policy);
        gateway.get("/signed/");
        assertThat(partner.last().header("Authorization")).isEqualTo("Basic one");

        project(policy, "rotated-secret");

        Await.until("the new secret is sent", () -> {
            gateway.get("/signed/");
            return partner.last().header("Authorization").equals("Basic rotated-secret");
        });
        assertThat(gateway.log() + gateway.status() + gateway.metrics()).doesNotContain("rotated-secret");
    }

    @Test
    void forgetsAnUpstreamThatIsRemoved() throws IOException {
        apply(policy("old", "retries: 1"));
        assertThat(gateway.get("/old/").status()).isEqualTo(200);

        apply(policy("new", "retries: 1"));

        assertThat(gateway.get("/old/").verdict()).isEqualTo("404 unknown-upstream not-sent");
        assertThat(gateway.get("/new/").status()).isEqualTo(200);
    }

    private static String policy(String upstream, String settings) {
        return "upstreams:\n  %s: {url: '%s', %s}\n".formatted(upstream, partner.url(), settings);
    }

    private static Map<String, Long> tally(String target, int calls) {
        return Http.tally(Http.times(calls, i -> gateway.request("GET", target)));
    }

    private static String config(String field) {
        return gateway.status().getJsonObject("config").getString(field);
    }

    private static void apply(String policy) throws IOException {
        String before = config("hash");
        project(policy, "one");
        Await.until("the policy is applied", () -> !config("hash").equals(before));
    }

    private static void project(String policy, String secret) throws IOException {
        Path version = Files.createTempDirectory(mount, "..");
        Files.writeString(version.resolve("sluice.yaml"), policy);
        Files.writeString(version.resolve("secret"), secret + "\n");
        Path link = Files.createSymbolicLink(mount.resolve("..data_tmp"), version.getFileName());
        Files.move(link, mount.resolve("..data"), StandardCopyOption.ATOMIC_MOVE);
    }
}
