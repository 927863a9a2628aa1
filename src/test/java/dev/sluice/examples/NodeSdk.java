package dev.sluice.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Gateway;
import io.vertx.core.json.JsonObject;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** One of the npm SDKs in {@code src/test/sdks}, connected to a gateway. Each action is a process of its own. */
final class NodeSdk {
    private static final Path FOLDER = Path.of("src", "test", "sdks");

    private final String name;
    private final Map<String, String> environment = new HashMap<>();

    NodeSdk(String name, Gateway gateway) {
        this.name = name;
        environment.put("SLUICE_HOST", "127.0.0.1");
        environment.put("SLUICE_PORT", "" + gateway.port());
        environment.put("SLUICE_TOKEN", RunningExample.CALLER_TOKEN);
    }

    NodeSdk env(String variable, String value) {
        environment.put(variable, value);
        return this;
    }

    /** Gives the action's {@code result}, or the {@code error} class and {@code message} that the SDK threw. */
    JsonObject run(String... actionAndArguments) {
        install();
        ProcessBuilder node =
                new ProcessBuilder(Stream.concat(Stream.of("node", "run.mjs", name), Stream.of(actionAndArguments))
                        .toList());
        // No proxy setting of this machine may lead a call away from loopback.
        node.environment().keySet().retainAll(Set.of("PATH"));
        node.environment().putAll(environment);
        return new JsonObject(output(node));
    }

    private static synchronized void install() {
        File installed = FOLDER.resolve("node_modules/.package-lock.json").toFile();
        if (installed.lastModified()
                < FOLDER.resolve("package-lock.json").toFile().lastModified()) {
            output(new ProcessBuilder("npm", "ci", "--silent", "--ignore-scripts", "--no-audit", "--no-fund"));
        }
    }

    private static String output(ProcessBuilder command) {
        try {
            Path output = Files.createTempFile(Path.of("target"), "sdk", ".out");
            Path errors = Files.createTempFile(Path.of("target"), "sdk", ".err");
            Process process = command.directory(FOLDER.toFile())
                    .redirectOutput(output.toFile())
                    .redirectError(errors.toFile())
                    .start();
            try {
                process.onExit().orTimeout(3, TimeUnit.MINUTES).join();
            } finally {
                process.destroyForcibly();
            }
            assertThat(process.exitValue())
                    .as("%s: %s", command.command(), Files.readString(errors))
                    .isZero();
            return Files.readString(output);
        } catch (IOException e) {
            throw new UncheckedIOException("scripts/test installs Node.js", e);
        }
    }
}
