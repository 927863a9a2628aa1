package dev.sluice.seat;

import dev.sluice.call.Loop;
import org.jspecify.annotations.Nullable;

/**
 * Beats four times a second, one beat at a time, and keeps what the replies say of the link: when Redis was last
 * heard, its time, and whether contact has been unbroken.
 */
final class Heartbeat {
    private static final long PERIOD = 250;
    private static final long HURRIED = 15;
    private static final long QUIET_AFTER_EVICTIONS = 5000;

    /** Composes each beat and takes its result. */
    interface Owner {
        SeatStore.Beat compose();

        /** Returns whether there is more to say at once. */
        boolean heard(SeatStore.Reply reply);

        void missed();
    }

    private final Loop loop;
    private final SeatStore store;
    private final Owner owner;
    private volatile StoreTime time;
    private Runnable cancel = () -> {};
    private boolean beating;
    private boolean hurried;
    private boolean stopped = true;
    private boolean failing;
    private long sentAt;
    private long heardAt;
    private long generation = -1;
    private long contact;
    private @Nullable Server server;
    private long evictedAt = Long.MIN_VALUE;
    private long evictingUntil = Long.MIN_VALUE;

    Heartbeat(Loop loop, SeatStore store, Owner owner) {
        this.loop = loop;
        this.store = store;
        this.owner = owner;
        heardAt = loop.millis();
        time = StoreTime.measured(heardAt, loop.epochMillis(), heardAt);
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

    StoreTime time() {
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

    /** Names a run of replies from one server with no lease between them, in which this replica granted nothing. */
    long contact() {
        return contact;
    }

    boolean inTouch() {
        return !failing && !lapsed() && store.generation() == generation;
    }

    /** Whether Redis now withholds this seat's share, whatever became of the last beats. */
    boolean lapsed() {
        return loop.millis() > heardAt + Seat.LEASE;
    }

    private void beat() {
        if (beating || stopped) {
            return;
        }
        beating = true;
        hurried = false;
        sentAt = loop.millis();
        long sentOn = store.generation();
        store.beat(owner.compose()).onComplete(result -> {
            boolean more = false;
            if (result.failed() || isEvicting(result.result().server())) {
                failing = true;
                owner.missed();
            } else {
                note(result.result(), sentOn);
                more = owner.heard(result.result());
            }
            beating = false;
            beatAt(more ? 0 : failing ? afterFailure() : sentAt + (hurried ? HURRIED : PERIOD));
        });
    }

    // Within the lease a quick reconnection saves the switch to shares, and the owner must see the lease end.
    private long afterFailure() {
        return sentAt + (lapsed() ? PERIOD : PERIOD / 5);
    }

    private void note(SeatStore.Reply reply, long sentOn) {
        if (lapsed() || sentOn != generation) {
            contact++;
        }
        generation = sentOn;
        failing = false;
        heardAt = loop.millis();
        time = StoreTime.measured(sentAt, reply.now(), heardAt);
    }

    // Every eviction starts a recovery. A Redis that goes on evicting would never finish one, so it counts as away.
    private boolean isEvicting(Server current) {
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
