package dev.sluice.runtime;

import jakarta.inject.Singleton;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** The threads that parse large bodies. They leave half of the cores to the event loops, and start at their first use. */
@Singleton
final class BodyParsers {
    private final Executor threads =
            Executors.newFixedThreadPool(Math.max(1, Runtime.getRuntime().availableProcessors() / 2), task -> {
                Thread thread = new Thread(task, "sluice-body-parser");
                thread.setDaemon(true);
                return thread;
            });

    void execute(Runnable parse) {
        threads.execute(parse);
    }
}
