package dev.sluice.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;

/** Free loopback ports, from below the ephemeral range so that no outgoing connection takes one first. */
public final class Ports {
    private static final int FIRST = 11_000;
    private static final int COUNT = 9000;
    private static int next = (int) (ProcessHandle.current().pid() * 211 % COUNT);

    private Ports() {}

    public static synchronized int free() {
        for (int tries = 0; tries < COUNT; tries++) {
            try (var probe = new ServerSocket(FIRST + next++ % COUNT, 1, InetAddress.getLoopbackAddress())) {
                return probe.getLocalPort();
            } catch (IOException taken) {
                // Another process has it; try the next.
            }
        }
        throw new IllegalStateException("no free port");
    }
}
