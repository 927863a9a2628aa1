package dev.sluice.idempotency.index;

import dev.sluice.idempotency.record.UsedKey;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The used keys of all upstreams, in a bounded memory: 20 bytes a slot in open-addressing tables that are at most 80%
 * full. There are many small tables, so that growing or clearing one never holds up the event loop. A table that is
 * full at its largest drops its oldest keys.
 */
public final class UsedKeyTable {
    static final int SEGMENTS = 256;

    private static final int SMALLEST = 16;
    private static final int UPSTREAM_BITS = 16;

    private final int largest;
    private final Segment[] segments = new Segment[SEGMENTS];
    private final Map<String, Integer> upstreams = new HashMap<>();
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong forgotten = new AtomicLong();

    public UsedKeyTable(long maxBytes) {
        largest = (int) Math.max(SMALLEST, maxBytes / SEGMENTS / UsedKey.BYTES);
        Arrays.setAll(segments, i -> new Segment(0));
    }

    /** Keeps {@code entry} unless a later one is here. */
    void put(String upstream, UsedKey entry, long storeNow) {
        int at = segmentOf(entry.hash());
        if (segments[at].isFull()) {
            rebuild(at, storeNow);
        }
        segments[at].put(entry.hash(), entry.order() << UPSTREAM_BITS | number(upstream), (int) entry.expirySeconds());
    }

    public Optional<UsedKey> get(long hash, long storeNow) {
        Segment segment = segments[segmentOf(hash)];
        return segment.size == 0
                ? Optional.empty()
                : Optional.of(segment.slotOf(hash))
                        .filter(segment::isUsed)
                        .map(segment::entry)
                        .filter(entry -> !entry.hasExpired(storeNow));
    }

    /** One upstream's live entries in one of the {@link #SEGMENTS}. */
    List<UsedKey> entries(String upstream, int index, long storeNow) {
        Segment segment = segments[index];
        int number = number(upstream);
        return segment.live(storeNow)
                .filter(slot -> (segment.tags[slot] & ((1 << UPSTREAM_BITS) - 1)) == number)
                .mapToObj(segment::entry)
                .toList();
    }

    /** Includes expired keys whose slots have not been needed yet. */
    public long size() {
        return Stream.of(segments).mapToLong(segment -> segment.size).sum();
    }

    /** Any thread may ask, as for the next. */
    public long bytes() {
        return bytes.get();
    }

    /** How many live keys were dropped for lack of memory. */
    public long forgotten() {
        return forgotten.get();
    }

    private void rebuild(int at, long storeNow) {
        Segment old = segments[at];
        int[] live = old.live(storeNow).toArray();
        Segment next = new Segment(Math.min(largest, Math.max(SMALLEST, live.length * 2)));
        // Leaving some room keeps the cost of rebuilding constant for each key.
        int kept = Math.min(live.length, next.tags.length * 3 / 4);
        long oldestKept = kept == live.length
                ? 0
                : IntStream.of(live).mapToLong(slot -> old.tags[slot]).sorted().toArray()[live.length - kept];
        IntStream.of(live)
                .filter(slot -> old.tags[slot] >= oldestKept)
                .limit(kept)
                .forEach(slot -> next.put(old.hashes[slot], old.tags[slot], old.expiries[slot]));
        segments[at] = next;
        bytes.addAndGet((long) (next.tags.length - old.tags.length) * UsedKey.BYTES);
        forgotten.addAndGet(live.length - next.size);
    }

    // Numbers repeat only after 65,536 names, and a key that is written back under another upstream matches nothing
    // there.
    private int number(String upstream) {
        return upstreams.computeIfAbsent(upstream, name -> upstreams.size() % (1 << UPSTREAM_BITS));
    }

    private static int segmentOf(long hash) {
        return (int) (hash & (SEGMENTS - 1));
    }

    private static final class Segment {
        private final long[] hashes;

        /** The entry's order, then its upstream's number; 0 in an empty slot. */
        private final long[] tags;

        private final int[] expiries;
        private int size;

        Segment(int slots) {
            hashes = new long[slots];
            tags = new long[slots];
            expiries = new int[slots];
        }

        boolean isFull() {
            return size >= tags.length * 4L / 5;
        }

        boolean isUsed(int slot) {
            return tags[slot] != 0;
        }

        int slotOf(long hash) {
            int slot = Math.floorMod(hash >> 8, tags.length);
            while (isUsed(slot) && hashes[slot] != hash) {
                slot = (slot + 1) % tags.length;
            }
            return slot;
        }

        void put(long hash, long tag, int expiry) {
            int slot = slotOf(hash);
            boolean added = !isUsed(slot);
            if (tag >= tags[slot]) {
                hashes[slot] = hash;
                tags[slot] = tag;
                expiries[slot] = expiry;
            }
            size += added ? 1 : 0;
        }

        UsedKey entry(int slot) {
            return new UsedKey(hashes[slot], tags[slot] >>> UPSTREAM_BITS, Integer.toUnsignedLong(expiries[slot]));
        }

        IntStream live(long storeNow) {
            return IntStream.range(0, tags.length)
                    .filter(slot -> isUsed(slot) && !entry(slot).hasExpired(storeNow));
        }
    }
}
