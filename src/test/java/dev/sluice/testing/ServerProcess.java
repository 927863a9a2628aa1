package dev.sluice.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;

/** A server from a system package, such as nginx, that runs in the foreground on a loopback port. */
public final class ServerProcess implements AutoCloseable {
    private final Process process;
    private final Path log;

    /** Starts {@code command} in {@code folder}, and waits until it accepts connections on {@code port}. */
    public ServerProcess(Path folder, int port, String... command) throws IOException {
        log = folder.resolve(command[0] + ".log");
        process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Await.until(command[0] + " listens", () -> !process.isAlive() || accepts(port));
        assertThat(process.isAlive()).as(log()).isTrue();
    }

    public String log() throws IOException {
        return Files.readString(log);
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private static boolean accepts(int port) throws IOException {
        try (Socket probe = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return probe.isConnected();
        }
    }
}
