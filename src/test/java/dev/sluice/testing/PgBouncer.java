package dev.sluice.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;

/** A real PgBouncer on a loopback port, which hands each transaction to the next of two server connections. */
public final class PgBouncer implements AutoCloseable {
    private final int port = Ports.free();
    private final Path folder;
    private final Process process;

    public PgBouncer(PostgresServer server, String database) throws IOException {
        // PgBouncer refuses to run as root, and its user may be unable to reach target/.
        folder = Files.createTempDirectory("sluice-pgbouncer");
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        Path settings =
                Files.writeString(folder.resolve("pgbouncer.ini"), """
                [databases]
                pooled = host=127.0.0.1 port=%s dbname=%s user=admin password=admin
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %s
                unix_socket_dir =
                auth_type = any
                pool_mode = transaction
                default_pool_size = 2
                server_round_robin = 1
                """.formatted(server.port(), database, port));
        List<String> command = System.getProperty("user.name").equals("root")
                ? List.of("pgbouncer", "-u", "nobody", settings.toString())
                : List.of("pgbouncer", settings.toString());
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        Await.until("PgBouncer listens", this::listens);
    }

    public String url() {
        return "postgres://admin@127.0.0.1:" + port + "/pooled?pgbouncer=true";
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly().onExit().join();
        Files.delete(folder.resolve("pgbouncer.ini"));
        Files.delete(folder);
    }

    private boolean listens() {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException e) {
            return false;
        }
    }
}
