package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands that end by themselves, run as a user runs them. */
class CommandLineIT {
    private static final String GOOD = "upstreams:\n  pg:\n    url: http://127.0.0.1:1\n";

    @TempDir
    Path folder;

    private record Result(int status, String out, String err) {}

    @Test
    void printsItsHelpAndVersion() throws IOException {
        assertThat(run(Map.of(), "--version").out()).matches("sluice \\d+\\.\\d+\\.\\d+\\S*\n");
        Result help = run(Map.of(), "--help");
        assertThat(help.status()).isZero();
        assertThat(help.out()).contains("check FILE", "demo", "SLUICE_CONFIG");
    }

    @Test
    void refusesAnUnknownCommand() throws IOException {
        Result result = run(Map.of(), "sluice.yaml");

        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("SLUICE_CONFIG", "--help");
    }

    @Test
    void namesANearMissAndHasHelpForEachCommand() throws IOException {
        assertThat(run(Map.of(), "chekc", "a.yaml").err()).contains("did you mean 'check'?");
        assertThat(run(Map.of(), "explain", "--jsno", "GET", "/pg").err()).contains("did you mean '--json'?");
        assertThat(run(Map.of(), "check").status()).isEqualTo(2);
        assertThat(run(Map.of(), "explain", "--help").out()).contains("METHOD TARGET", "--caller");
        assertThat(run(Map.of(), "help").out()).contains("SLUICE_CONFIG");
    }

    @Test
    void explainsACallAndExitsWithOneIfItWouldBeRefused() throws IOException {
        Map<String, String> policy = Map.of(
                "SLUICE_CONFIG", write(GOOD + "    routes: [{match: POST /pay, idempotency: {required: true}}]"));
        Result keyed = run(
                policy,
                "explain",
                "-H",
                "Idempotency-Key: 7",
                "-H",
                "Accept: a, b",
                "-d",
                "-1",
                "--json",
                "post",
                "http://localhost:8080/pg/pay");
        assertThat(keyed.status()).as(keyed.err()).isZero();
        assertThat(new JsonObject(keyed.out()).getString("url")).isEqualTo("http://127.0.0.1:1/pay");
        Result unkeyed = run(policy, "explain", "POST", "/pg/pay");
        assertThat(unkeyed.status()).isOne();
        assertThat(unkeyed.out()).contains("key-required");
        assertThat(run(policy, "explain", "-H", "no colon", "GET", "/pg").status())
                .isEqualTo(2);
    }

    @Test
    void checksAFileAsWindowsSavesItWithoutItsSecrets() throws IOException {
        String file = write("\ufeff" + """
                # 결제 대행사
                upstreams:
                  pg:
                    url: https://api.pg.example
                    headers:
                      Authorization: Basic ${file:secrets/pg}
                    limits:
                      - 3 / Second
                      - {rate: 100/day, window: fixed, zone: Asia/Seoul}
                """.replace("\n", "\r\n"));

        Result result = run(Map.of(), "check", file);

        assertThat(result.status()).isZero();
        assertThat(result.out()).isEqualTo(file + ": ok\n");
        assertThat(result.err().lines()).singleElement().asString().contains(":6: warning", "not checked");
    }

    @Test
    void warnsWhenLimitsArePerValueAndPausesAreNot() throws IOException {
        Result result = run(Map.of(), "check", write(GOOD + "    limits: [{rate: 9/s, per: 'query:shop'}]"));

        assertThat(result.status()).isZero();
        assertThat(result.err()).contains(":4: warning", "pauses the whole upstream");
    }

    @Test
    void reportsEveryErrorBothToCheckAndAtStart() throws IOException {
        String file = write(GOOD + "    retires: 2\n    limits: [초당 50]");

        for (Result result : List.of(run(Map.of(), "check", file), run(Map.of("SLUICE_CONFIG", file)))) {
            assertThat(result.status()).isEqualTo(2);
            assertThat(result.err().lines())
                    .satisfiesExactly(
                            line -> assertThat(line).startsWith(file + ":4:").endsWith("did you mean 'retries'?"),
                            line -> assertThat(line).startsWith(file + ":5:").contains("'초당 50'", "expected a rate"));
        }
    }

    @Test
    void showsAFirstPolicyWhenThereIsNone() throws IOException {
        Result result = run(Map.of("SLUICE_CONFIG", folder.resolve("none.yaml").toString()));

        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("does not exist", "limits: [50/s, 1000/min]");
    }

    @Test
    void namesEveryBadSettingAtStart() throws IOException {
        Result result = run(Map.of(
                "SLUICE_CONFIG",
                write(GOOD),
                "SLUICE_ADMIN_PORT",
                "tcp://127.0.0.1:9000",
                "SLUICE_DRAIN_TIMEOUT",
                "soon",
                "SLUICE_L1_SIZE",
                "large",
                "QUARKUS_REDIS_HOSTS",
                "redis://:hunter 2@127.0.0.1:1",
                "SLUICE_REDIS_DEADLINE",
                "200"));

        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err().lines())
                .satisfiesExactly(
                        line -> assertThat(line).contains("SLUICE_ADMIN_PORT", "enableServiceLinks"),
                        line -> assertThat(line).contains("SLUICE_DRAIN_TIMEOUT: expected a duration"),
                        line -> assertThat(line).contains("SLUICE_L1_SIZE: expected a size"),
                        line -> assertThat(line)
                                .contains("QUARKUS_REDIS_HOSTS: expected")
                                .doesNotContain("hunter"),
                        line -> assertThat(line).contains("SLUICE_REDIS_DEADLINE: expected a duration"));
    }

    private String write(String policy) throws IOException {
        return Files.writeString(folder.resolve("policy.yaml"), policy).toString();
    }

    private Result run(Map<String, String> environment, String... arguments) throws IOException {
        Path out = folder.resolve("out");
        Path err = folder.resolve("err");
        var builder = new ProcessBuilder(Stream.concat(Gateway.command().stream(), Stream.of(arguments))
                        .toList())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile());
        builder.environment().put("LC_ALL", "C.UTF-8");
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
        builder.environment().putAll(environment);
        Process process = builder.start();
        try {
            Await.until("the command ends", () -> !process.isAlive());
        } finally {
            process.destroyForcibly();
        }
        return new Result(process.exitValue(), Files.readString(out), Files.readString(err));
    }
}
