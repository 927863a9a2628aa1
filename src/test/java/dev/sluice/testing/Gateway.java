package dev.sluice.testing;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A real Sluice process on loopback: the packaged jar, or the command in {@code SLUICE_CMD}. */
public final class Gateway implements AutoCloseable {
    private static final Path JAR = Path.of("target", "quarkus-app", "quarkus-run.jar");

    private final int port = Ports.free();
    private final int adminPort = Ports.free();
    private final Path folder;
    private final Map<String, String> environment = new HashMap<>();
    private final List<String> arguments = new ArrayList<>();
    private List<String> program = command();
    private Process process;

    /** A replica that is not yet started, in single-node mode until {@link #redis} says otherwise. */
    public Gateway(String policy) {
        try {
            folder = Files.createTempDirectory(Files.createDirectories(Path.of("target", "gateways")), port + "-")
                    .toAbsolutePath();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        file("sluice.yaml", policy);
        env("SLUICE_CONFIG", folder.resolve("sluice.yaml").toString());
        env("SLUICE_PROXY_PORT", "" + port);
        env("SLUICE_ADMIN_PORT", "" + adminPort);
        env("SLUICE_REPLICA_ID", id());
        env("QUARKUS_VERTX_EVENT_LOOPS_POOL_SIZE", "2");
    }

    /** Starts several side by side, which is quicker than one after another. */
    public static List<Gateway> startAll(Gateway... gateways) {
        Stream.of(gateways).forEach(Gateway::launch);
        Stream.of(gateways).forEach(Gateway::awaitReady);
        return List.of(gateways);
    }

    /** The words that run the program under test. */
    public static List<String> command() {
        String named = System.getenv("SLUICE_CMD");
        if (named != null && !named.isBlank()) {
            return List.of(named.strip().split(" +"));
        }
        return command(JAR);
    }

    private static List<String> command(Path jar) {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return List.of(java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m", "-jar", jar.toString());
    }

    /** From its next start on, runs the first release, which {@code scripts/upgrade-test} builds. */
    public Gateway released() {
        String jar = System.getenv("SLUICE_RELEASE_JAR");
        if (jar == null || !Files.isRegularFile(Path.of(jar))) {
            throw new IllegalStateException("SLUICE_RELEASE_JAR names no file. Run scripts/upgrade-test.");
        }
        program = command(Path.of(jar));
        return this;
    }

    /** From its next start on, runs the program under test again. */
    public Gateway upgraded() {
        program = command();
        return this;
    }

    public Gateway env(String name, String value) {
        environment.put(name, value);
        return this;
    }

    public Gateway redis(String url) {
        return env("QUARKUS_REDIS_HOSTS", url);
    }

    public Gateway arguments(String... words) {
        arguments.addAll(List.of(words));
        return this;
    }

    /** Writes a file beside the policy, in one step. */
    public Gateway file(String name, String content) {
        try {
            Path next = Files.writeString(folder.resolve(".next"), content);
            Files.createDirectories(folder.resolve(name).getParent());
            Files.move(next, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts it, or starts it again on the same ports, and waits until it is ready. */
    public Gateway start() {
        return launch().awaitReady();
    }

    /** Starts it without waiting. */
    public Gateway launch() {
        var builder = new ProcessBuilder(
                        Stream.concat(program.stream(), arguments.stream()).toList())
                .redirectErrorStream(true)
                .redirectOutput(
                        ProcessBuilder.Redirect.appendTo(folder.resolve("log").toFile()));
        builder.environment().putAll(environment);
        try {
            process = builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        return this;
    }

    public Gateway awaitReady() {
        Await.until("the gateway in " + folder + " is ready", () -> !process.isAlive() || ready());
        if (!process.isAlive()) {
            throw new AssertionError("the gateway exited with " + process.exitValue() + ":\n" + log());
        }
        return this;
    }

    public boolean ready() {
        return admin("GET", "/q/health/ready").send().status() == 200;
    }

    /** Replaces the policy, and waits until the status shows that the file was applied or rejected. */
    public void reload(String policy) {
        JsonObject before = status().getJsonObject("config");
        file("sluice.yaml", policy);
        Await.until(
                "the policy is read", () -> !status().getJsonObject("config").equals(before));
    }

    /** A call to the proxy port, to be completed and sent. */
    public Http request(String method, String target) {
        return new Http(port, method, target);
    }

    public Http.Reply get(String target) {
        return request("GET", target).send();
    }

    public Http.Reply post(String target, String body) {
        return request("POST", target).body(body).send();
    }

    /** A call to the admin port, with the admin token if there is one. */
    public Http admin(String method, String target) {
        Http request = new Http(adminPort, method, target);
        String token = environment.get("SLUICE_ADMIN_TOKEN");
        return token == null ? request : request.header("Authorization", "Bearer " + token);
    }

    public JsonObject status() {
        return admin("GET", "/admin/status").send().json();
    }

    public String metrics() {
        return admin("GET", "/q/metrics").send().text();
    }

    /** The sum of a metric's series that have all of {@code labels}, each written as {@code upstream="pg"}. */
    public double metric(String name, String... labels) {
        return metrics()
                .lines()
                .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
                .filter(line -> Stream.of(labels).allMatch(line::contains))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                .sum();
    }

    public String log() {
        try {
            return Files.readString(folder.resolve("log"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Sends SIGTERM without waiting. */
    public void terminate() {
        process.destroy();
    }

    public int awaitExit() {
        Await.until("the gateway exits", () -> !process.isAlive());
        return process.exitValue();
    }

    /** Sends SIGTERM and waits for the drain. */
    public void stop() {
        terminate();
        awaitExit();
    }

    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    /** Sends a signal by its name, such as {@code STOP} or {@code CONT}. */
    public void signal(String name) {
        Signals.send(name, process);
    }

    public String id() {
        return environment.getOrDefault("SLUICE_REPLICA_ID", "replica-" + port);
    }

    public int port() {
        return port;
    }

    public int adminPort() {
        return adminPort;
    }

    public Path folder() {
        return folder;
    }

    @Override
    public void close() {
        if (process != null) {
            kill();
        }
    }
}
