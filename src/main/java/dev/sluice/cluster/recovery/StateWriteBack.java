package dev.sluice.cluster.recovery;

import dev.sluice.cluster.StateRestorer;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs the write-back once for every epoch and every break in contact, and again until it succeeds. */
public final class StateWriteBack {
    /** What a write-back was run for. A restorer that is added later makes another one necessary. */
    private record Trigger(String epoch, long session, int restorers) {}

    private final String upstream;
    private final List<StateRestorer> restorers;
    private final LongSupplier session;
    private final Runnable onDone;
    private @Nullable Trigger done;
    private boolean running;

    /** {@code session} changes whenever contact with Redis has been broken. */
    public StateWriteBack(String upstream, List<StateRestorer> restorers, LongSupplier session, Runnable onDone) {
        this.upstream = upstream;
        this.restorers = restorers;
        this.session = session;
        this.onDone = onDone;
    }

    public boolean isDone(String epoch) {
        return done != null
                && done.session == session.getAsLong()
                && done.restorers == restorers.size()
                && done.epoch.equals(epoch);
    }

    public void invalidate() {
        done = null;
    }

    /** Starts the restorers and {@code alongside}, unless they are done or running, and returns whether they are done. */
    public boolean ensure(String epoch, boolean lost, Supplier<Future<?>> alongside) {
        if (!running && !isDone(epoch)) {
            running = true;
            Trigger trigger = new Trigger(epoch, session.getAsLong(), restorers.size());
            List<Future<?>> parts = new ArrayList<>(List.of(alongside.get()));
            for (StateRestorer restorer : restorers) {
                // Composing turns an exception into a failure, which is retried like any other.
                parts.add(Future.succeededFuture().compose(ignored -> restorer.writeBack(upstream, lost)));
            }
            Future.join(parts).onComplete(result -> {
                running = false;
                if (result.succeeded()) {
                    done = trigger;
                    onDone.run();
                }
            });
        }
        return isDone(epoch);
    }
}
