package dev.sluice.cache;

import dev.sluice.call.Body;

/** This replica's copy of an entry. Any thread may use it; a lost update costs only a check or a refresh. */
final class Copy implements Item {
    final Key key;
    final Entry entry;
    final Body body;
    /** When the origin's answer arrived, at whichever replica, on this one's clock. Copying never moves it later. */
    final long fetchedAt;
    /** When its load began, which orders it among other loads. */
    final Ticket began;

    /** The last local purge that it is known to have survived. */
    volatile long survived;
    /** When Redis last vouched for it. */
    volatile Ticket vouched;
    /** No refresh starts before this. */
    volatile long restUntil = Long.MIN_VALUE;
    /** Counts up to what makes it hot, and no further. */
    int hits;

    Copy(Key key, Entry entry, long fetchedAt, Ticket began, Ticket vouched) {
        this.key = key;
        this.entry = entry;
        this.body = Body.of(entry.body());
        this.fetchedAt = fetchedAt;
        this.began = began;
        this.survived = began.purges();
        this.vouched = vouched;
    }

    long age(long now) {
        return entry.initialAge() + now - fetchedAt;
    }
}
