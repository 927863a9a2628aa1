package dev.sluice.testing;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A real Redis on a loopback port. {@code SLUICE_TEST_REDIS} names another program to run, such as Valkey's. */
public final class RedisServer implements AutoCloseable {
    private static final String PROGRAM = System.getenv().getOrDefault("SLUICE_TEST_REDIS", "redis-server");

    private final int port = Ports.free();
    private final Path folder;
    private final List<String> command = new ArrayList<>(List.of(PROGRAM));
    private Process process;

    /** Starts one that keeps nothing on disk, unless {@code options} such as {@code --appendonly yes} say so. */
    public RedisServer(String... options) {
        try {
            folder = Files.createTempDirectory(Files.createDirectories(Path.of("target", "redis")), "");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        // A configuration file, which a Sentinel needs, has to be the first argument.
        command.addAll(List.of(options));
        command.addAll(List.of("--bind", "127.0.0.1", "--port", "" + port, "--save", ""));
        start();
    }

    public int port() {
        return port;
    }

    public String url() {
        return "redis://127.0.0.1:" + port;
    }

    /** Starts it again after {@link #kill}. */
    public void start() {
        try {
            process = new ProcessBuilder(command)
                    .directory(folder.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(
                            folder.resolve("log").toFile()))
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException("scripts/test installs " + PROGRAM, e);
        }
        Await.until("Redis answers", () -> cli("ping").matches("PONG|NOAUTH.*"));
    }

    public String cli(String... words) {
        return run(Stream.concat(Stream.of("redis-cli", "-p", "" + port), Stream.of(words))
                .toList());
    }

    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    public void freeze() {
        Signals.send("STOP", process);
    }

    public void thaw() {
        Signals.send("CONT", process);
    }

    @Override
    public void close() {
        kill();
    }

    private static String run(List<String> words) {
        try (InputStream output =
                new ProcessBuilder(words).redirectErrorStream(true).start().getInputStream()) {
            return new String(output.readAllBytes(), StandardCharsets.UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
