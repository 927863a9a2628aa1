package dev.sluice.cluster.membership;

import dev.sluice.cluster.roster.RedisClockOffset;
import dev.sluice.cluster.roster.RedisInstance;
import dev.sluice.cluster.roster.Roster;
import dev.sluice.cluster.roster.RosterStore;
import dev.sluice.core.Loop;
import org.jspecify.annotations.Nullable;

/**
 * Sends four heartbeats a second, one at a time, and keeps what the replies say of the link: when Redis was last
 * heard, its time, and whether contact has been unbroken.
 */
final class Heartbeat {
    private static final long PERIOD = 250;

    private static final long HURRIED = 15;
    private static final long QUIET_AFTER_EVICTIONS = 5000;

    /** Makes each heartbeat and takes its result. */
    interface Handler {
        RosterStore.Beat nextBeat();

        /** Returns whether the next heartbeat should follow at once. */
        boolean onReply(RosterStore.Reply reply);

        void onFailure();
    }

    private final Loop loop;
    private final RosterStore store;
    private final Handler handler;
    private volatile RedisClockOffset time;
    private Runnable cancel = () -> {};
    private boolean beating;
    private boolean hurried;
    private boolean stopped = true;
    private boolean failing;
    private long sentAt;
    private long heardAt;
    private long generation = -1;
    private long session;
    private @Nullable RedisInstance server;
    private long evictedAt = Long.MIN_VALUE;
    private long evictingUntil = Long.MIN_VALUE;

    Heartbeat(Loop loop, RosterStore store, Handler handler) {
        this.loop = loop;
        this.store = store;
        this.handler = handler;
        heardAt = loop.millis();
        time = RedisClockOffset.measured(heardAt, loop.epochMillis(), heardAt);
    }

    void start() {
        stopped = false;
        heardAt = loop.millis();
        beat();
    }

    void stop() {
        stopped = true;
        cancel.run();
    }

    /** Brings the next beat forward. */
    void hurry() {
        if (!hurried && !stopped) {
            hurried = true;
            if (!beating) {
                beatAt(sentAt + HURRIED);
            }
        }
    }

    RedisClockOffset time() {
        return time;
    }

    long sentAt() {
        return sentAt;
    }

    long heardAt() {
        return heardAt;
    }

    boolean failing() {
        return failing;
    }

    /** Changes when the server may have, or a lease has passed between two replies: then a write-back is needed. */
    long session() {
        return session;
    }

    boolean inContact() {
        return !failing && !lapsed() && store.generation() == generation;
    }

    /** Whether Redis now withholds this seat's share, whatever became of the last beats. */
    boolean lapsed() {
        return loop.millis() > heardAt + Roster.LEASE;
    }

    private void beat() {
        if (beating || stopped) {
            return;
        }
        beating = true;
        hurried = false;
        sentAt = loop.millis();
        long sentOn = store.generation();
        store.beat(handler.nextBeat()).onComplete(result -> {
            boolean more = false;
            if (result.failed() || isEvicting(result.result().server())) {
                failing = true;
                handler.onFailure();
            } else {
                note(result.result(), sentOn);
                more = handler.onReply(result.result());
            }
            beating = false;
            beatAt(more ? 0 : failing ? afterFailure() : hurried ? sentAt + HURRIED : afterSuccess());
        });
    }

    // Rounded down, so that the heartbeats of many upstreams fall due together and can share a script.
    private long afterSuccess() {
        return Math.floorDiv(sentAt + PERIOD, PERIOD) * PERIOD;
    }

    // Retries come faster within the lease, because a reconnection by then saves the switch to shares.
    private long afterFailure() {
        return sentAt + (lapsed() ? PERIOD : PERIOD / 5);
    }

    private void note(RosterStore.Reply reply, long sentOn) {
        if (lapsed() || sentOn != generation) {
            session++;
        }
        generation = sentOn;
        failing = false;
        heardAt = loop.millis();
        time = RedisClockOffset.measured(sentAt, reply.now(), heardAt);
    }

    // Every eviction starts a recovery. A Redis that goes on evicting would never finish one, so it counts as away.
    private boolean isEvicting(RedisInstance current) {
        long now = loop.millis();
        if (server != null && server.runId().equals(current.runId()) && !server.equals(current)) {
            if (now - QUIET_AFTER_EVICTIONS < evictedAt) {
                evictingUntil = now + QUIET_AFTER_EVICTIONS;
            }
            evictedAt = now;
        }
        server = current;
        return now < evictingUntil;
    }

    private void beatAt(long due) {
        cancel.run();
        long delay = due - loop.millis();
        if (delay <= 0) {
            loop.execute(this::beat);
        } else if (!stopped) {
            cancel = loop.schedule(delay, this::beat);
        }
    }
}
