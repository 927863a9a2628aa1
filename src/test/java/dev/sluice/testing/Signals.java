package dev.sluice.testing;

import java.io.IOException;
import java.io.UncheckedIOException;

/** Sends the signals that {@link Process} cannot. */
final class Signals {
    private Signals() {}

    /** Uses the shell's own {@code kill}, since a slim system has no program of that name. */
    static void send(String name, Process to) {
        try {
            new ProcessBuilder("sh", "-c", "kill -s " + name + " " + to.pid())
                    .start()
                    .onExit()
                    .join();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
