package dev.sluice.transport.outbound;

import dev.sluice.core.Clock;
import dev.sluice.transport.channel.ChannelDeadline;
import dev.sluice.transport.netty.NettyBuffers;
import io.netty.channel.Channel;
import io.vertx.core.Future;
import java.util.concurrent.ThreadLocalRandom;

/** A connection to a partner. It is in its pool whenever it can carry one more call. */
abstract class PartnerConnection {
    /** Below the 5 s after which many servers close an idle connection. */
    private static final long MAX_IDLE_MILLIS = 4000;

    /** A busy connection is replaced too, or it would stay with an address that the partner has left. */
    private static final long MAX_AGE_MILLIS = 30_000;

    final Channel channel;
    private final ConnectionPool pool;
    private final ChannelDeadline idleDeadline;
    // Random, so that the connections that one burst opened do not all end together.
    private final long expiresAt =
            Clock.SYSTEM.millis() + ThreadLocalRandom.current().nextLong(MAX_AGE_MILLIS / 2, MAX_AGE_MILLIS);
    private long maxIdleMillis = MAX_IDLE_MILLIS;
    private long idleSince;
    // An acquired stream becomes an exchange only when a request is written to it.
    private int acquiredStreams;
    private int exchanges;
    private boolean pooled;
    private boolean retired;
    private boolean used;
    private boolean hasAnswered;

    PartnerConnection(ConnectionPool pool, Channel channel) {
        this.pool = pool;
        this.channel = channel;
        this.idleDeadline = new ChannelDeadline(channel.eventLoop(), this::idledOut);
    }

    /** How many calls it carries at once. */
    abstract int maxStreams();

    abstract Future<PartnerStream> openStream();

    /** Takes back a stream. Unless it is {@code clean}, part of a request or of an answer is still on the wire. */
    abstract void releaseStream(PartnerStream stream, boolean clean);

    /** Whether the partner may have closed it before seeing the call, if it now ends without an answer. */
    abstract boolean mayBeStale();

    /** Whether a request that is written now can start. Time passes between acquiring a stream and writing to it. */
    boolean canStartRequest() {
        return channel.isActive();
    }

    /** Whether the partner has said that it will not process the request on {@code stream}. */
    boolean isUnprocessed(Channel stream) {
        return false;
    }

    boolean isReusable() {
        return !retired && channel.isActive() && Clock.SYSTEM.millis() < expiresAt;
    }

    /** @param head whether the request is a HEAD, whose answer has no body whatever its headers say */
    void exchangeStarted(boolean head) {
        exchanges++;
        used = true;
    }

    final void exchangeEnded() {
        if (--exchanges == 0) {
            idleSince = Clock.SYSTEM.millis();
        }
    }

    final PartnerConnector connector() {
        return pool.connector();
    }

    /** How long it has been since the last exchange ended; negative during one, and before the first answer. */
    final long idleMillis() {
        return isIdle() ? Clock.SYSTEM.millis() - idleSince : -1;
    }

    final boolean isNearIdleTimeout() {
        return isIdle() && connector().idleTimeout().isNear(idleMillis());
    }

    final boolean hasBeenUsed() {
        return used;
    }

    /** Whether a call that takes it now will be its first. */
    final boolean isUntouched() {
        return !used && acquiredStreams == 0 && isReusable();
    }

    final boolean hasAnswered() {
        return hasAnswered;
    }

    /** @param keepAliveSeconds the idle timeout that the answer announces, or a negative number */
    final void onAnswer(int keepAliveSeconds) {
        hasAnswered = true;
        if (keepAliveSeconds >= 0) {
            long millis = keepAliveSeconds * 1000L;
            connector().idleTimeout().onAnnounced(millis);
            maxIdleMillis = Math.min(MAX_IDLE_MILLIS, Math.max(millis / 2, millis - 1000));
        }
    }

    final void onClose(Runnable task) {
        channel.closeFuture().addListener(ignored -> {
            if (!retired && isIdle()) {
                connector().idleTimeout().onClosed(idleMillis());
            }
            retire();
            task.run();
        });
    }

    final Future<PartnerStream> acquire() {
        acquiredStreams++;
        idleDeadline.clear();
        updatePool();
        return openStream();
    }

    final void release() {
        acquiredStreams--;
        updatePool();
    }

    /** Takes no more calls, and closes after the last. */
    final void retire() {
        retired = true;
        updatePool();
    }

    private boolean isIdle() {
        return hasAnswered && exchanges == 0;
    }

    private void idledOut() {
        connector().idleTimeout().onStillOpen(idleMillis());
        retire();
    }

    private void updatePool() {
        boolean available = !retired && acquiredStreams < maxStreams();
        if (available != pooled) {
            pooled = available;
            if (available) {
                pool.add(this);
            } else {
                pool.remove(this);
            }
        }
        if (acquiredStreams == 0 && retired) {
            idleDeadline.close();
            NettyBuffers.close(channel);
        } else if (acquiredStreams == 0) {
            idleDeadline.expireIn(maxIdleMillis);
        }
    }
}
