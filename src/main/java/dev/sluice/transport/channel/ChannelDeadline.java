package dev.sluice.transport.channel;

import dev.sluice.core.Clock;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A timeout that is moved far more often than it expires. Moving it later only writes a field: the timer stays as it
 * is, and is set again if it fires too early. Used on its own event loop only.
 */
public final class ChannelDeadline {
    private static final long NEVER = Long.MAX_VALUE;

    private final EventExecutor loop;
    private final Runnable onExpiry;
    private @Nullable ScheduledFuture<?> timer;
    private long due = NEVER;
    private long timerDue = NEVER;

    public ChannelDeadline(EventExecutor loop, Runnable onExpiry) {
        this.loop = loop;
        this.onExpiry = onExpiry;
    }

    public void expireIn(long millis) {
        // The clock rounds down, and a deadline must not come early.
        due = Clock.SYSTEM.millis() + millis + 1;
        if (due < timerDue) {
            startTimer(millis + 1);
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

    private void startTimer(long millis) {
        stopTimer();
        timerDue = due;
        timer = loop.schedule(this::onTimer, millis, TimeUnit.MILLISECONDS);
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel(false);
        }
        timer = null;
        timerDue = NEVER;
    }

    private void onTimer() {
        timer = null;
        timerDue = NEVER;
        long left = due - Clock.SYSTEM.millis();
        if (left <= 0) {
            clear();
            onExpiry.run();
        } else if (due != NEVER) {
            startTimer(left);
        }
    }
}
