package dev.sluice.upstream;

import dev.sluice.call.Clock;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A time limit that is moved far more often than it is reached. Moving it costs a field's write: its one timer looks
 * again when it fires. Used on its own event loop only.
 */
public final class Deadline {
    private static final long NEVER = Long.MAX_VALUE;

    private final EventExecutor loop;
    private final Runnable expired;
    private @Nullable ScheduledFuture<?> timer;
    private long due = NEVER;
    private long timerDue = NEVER;

    public Deadline(EventExecutor loop, Runnable expired) {
        this.loop = loop;
        this.expired = expired;
    }

    public void in(long millis) {
        // The clock rounds down, and a deadline must not come early.
        due = Clock.SYSTEM.millis() + millis + 1;
        if (due < timerDue) {
            wind(millis + 1);
        }
    }

    public void postpone(long millis) {
        if (due != NEVER) {
            due += millis;
        }
    }

    public void clear() {
        due = NEVER;
    }

    /** Clears it and stops its timer, which would keep the owner in memory. */
    public void close() {
        clear();
        stopTimer();
    }

    private void wind(long millis) {
        stopTimer();
        timerDue = due;
        timer = loop.schedule(this::look, millis, TimeUnit.MILLISECONDS);
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel(false);
        }
        timer = null;
        timerDue = NEVER;
    }

    private void look() {
        timer = null;
        timerDue = NEVER;
        long left = due - Clock.SYSTEM.millis();
        if (left <= 0) {
            clear();
            expired.run();
        } else if (due != NEVER) {
            wind(left);
        }
    }
}
