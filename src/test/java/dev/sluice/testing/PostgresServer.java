package dev.sluice.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** A real PostgreSQL on a loopback port, with the superuser {@code admin} and the user {@code monitor}. */
public final class PostgresServer implements AutoCloseable {
    /** One transaction, which the sequence {@code queries} counts at once. PostgreSQL 15 counts one promptly only if it reads a table. */
    public static final String QUERY = "SELECT name, nextval('queries') FROM products";

    private final int port = Ports.free();
    private final Path folder;
    private final String data;
    private boolean running;

    public PostgresServer() {
        try {
            // Not under target/, which the server's user may be unable to reach.
            folder = Files.createTempDirectory("sluice-postgres");
            Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        data = folder.resolve("data").toString();
        run("initdb", "-D", data, "-U", "admin", "--auth-local=trust", "--auth-host=scram-sha-256", "--no-sync");
        start();
        sql("ALTER ROLE admin PASSWORD 'admin'; CREATE ROLE monitor LOGIN PASSWORD 'p@ss word' IN ROLE pg_monitor");
        sql("CREATE SEQUENCE queries; CREATE TABLE products AS SELECT 'tea' AS name");
    }

    public String url(String user) {
        return "postgresql://" + user + ":" + (user.equals("monitor") ? "p%40ss%20word" : user) + "@127.0.0.1:" + port
                + "/postgres";
    }

    public int port() {
        return port;
    }

    public String sql(String statements) {
        return run("psql", "-h", folder.toString(), "-p", "" + port, "-U", "admin", "-Atc", statements, "postgres");
    }

    /** Starts {@code pgbench} at a rate of one-query transactions, for a bounded time. */
    public Process bench(int rate, int seconds) throws IOException {
        Path script = Files.writeString(folder.resolve("one.sql"), QUERY);
        return new ProcessBuilder(
                        "pgbench",
                        "-n",
                        "-c",
                        "4",
                        "-R",
                        "" + rate,
                        "-T",
                        "" + seconds,
                        "-f",
                        script.toString(),
                        url("admin"))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    /** Turns TLS on, with a new certificate for {@code localhost}, and gives that certificate's file. */
    public Path secure() {
        run(
                "openssl",
                "req",
                "-x509",
                "-newkey",
                "rsa:2048",
                "-nodes",
                "-subj",
                "/CN=localhost",
                "-keyout",
                data + "/server.key",
                "-out",
                data + "/server.crt");
        run("chmod", "600", data + "/server.key");
        sql("ALTER SYSTEM SET ssl = on");
        stop();
        start();
        return Path.of(data, "server.crt");
    }

    public void start() {
        String options = "-c listen_addresses=127.0.0.1 -c fsync=off -c shared_preload_libraries=pg_stat_statements -p "
                + port + " -k " + folder;
        run("pg_ctl", "-D", data, "-l", folder.resolve("log").toString(), "-o", options, "-w", "start");
        running = true;
    }

    public void stop() {
        run("pg_ctl", "-D", data, "-m", "fast", "-w", "stop");
        running = false;
    }

    @Override
    public void close() throws IOException {
        if (running) {
            stop();
        }
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }

    /** PostgreSQL refuses to run as root. */
    private String run(String... words) {
        List<String> command = new ArrayList<>();
        if (System.getProperty("user.name").equals("root")) {
            command.addAll(List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"));
        }
        command.addAll(List.of(words));
        try {
            Process process = new ProcessBuilder(command)
                    .directory(folder.toFile())
                    .redirectErrorStream(true)
                    .start();
            String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip();
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException(words[0] + " failed; scripts/test installs PostgreSQL.\n" + output);
            }
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
