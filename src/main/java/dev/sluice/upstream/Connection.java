package dev.sluice.upstream;

import dev.sluice.call.Clock;
import io.netty.channel.Channel;
import io.vertx.core.Future;
import java.util.concurrent.ThreadLocalRandom;

/** A connection to a partner, which is in its pool whenever it can carry one more call. */
abstract class Connection {
    /** Below the 5 s after which many servers close an idle connection. */
    private static final long IDLE_MILLIS = 4000;
    /** A busy connection is replaced too, or it would stay with an address that the partner has left. */
    private static final long LIFE_MILLIS = 30_000;

    final Channel channel;
    private final Pool pool;
    private final Deadline idle;
    // Connections that one burst opened do not all end together.
    private final long endOfLife =
            Clock.SYSTEM.millis() + ThreadLocalRandom.current().nextLong(LIFE_MILLIS / 2, LIFE_MILLIS);
    private long idleMillis = IDLE_MILLIS;
    private int lent;
    private boolean pooled;
    private boolean retired;
    private boolean served;

    Connection(Pool pool, Channel channel) {
        this.pool = pool;
        this.channel = channel;
        this.idle = new Deadline(channel.eventLoop(), this::retire);
    }

    /** How many calls it carries at once. */
    abstract int width();

    abstract Future<Lane> open();

    /** Ends an exchange. If it was not {@code complete}, the partner has more to say that nobody will hear. */
    abstract void end(Lane lane, boolean complete);

    /** Whether a lane that closes in silence may have been closed before the partner saw the call. */
    abstract boolean mayBeStale();

    void expect(boolean answerToHead) {}

    boolean fit() {
        return !retired && channel.isActive() && Clock.SYSTEM.millis() < endOfLife;
    }

    final boolean served() {
        return served;
    }

    final void markServed() {
        served = true;
    }

    /** The partner has said when it closes an idle connection; Sluice gets there first. */
    final void idlesOutAfter(long millis) {
        idleMillis = Math.min(IDLE_MILLIS, Math.max(millis / 2, millis - 1000));
    }

    final void whenClosed(Runnable task) {
        channel.closeFuture().addListener(ignored -> {
            retire();
            task.run();
        });
    }

    final Future<Lane> lend() {
        lent++;
        idle.clear();
        settle();
        return open();
    }

    final void giveBack() {
        lent--;
        settle();
    }

    /** Takes no more calls, and closes after the last. */
    final void retire() {
        retired = true;
        settle();
    }

    private void settle() {
        boolean spare = !retired && lent < width();
        if (spare != pooled) {
            pooled = spare;
            if (spare) {
                pool.offer(this);
            } else {
                pool.withdraw(this);
            }
        }
        if (lent == 0 && retired) {
            idle.close();
            Wire.close(channel);
        } else if (lent == 0) {
            idle.in(idleMillis);
        }
    }
}
