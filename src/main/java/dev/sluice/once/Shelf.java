package dev.sluice.once;

import dev.sluice.call.Clock;
import dev.sluice.once.Receipt.State;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records in a bounded memory. To make room it drops freed keys, then the oldest answers down to a quarter of the
 * bound, which leaves their keys as executed. Only {@link #forgetOldest} ever drops a key that is used up.
 */
final class Shelf {
    /** A record's objects, its id, owner and fingerprint, and its place in a map. */
    static final int OVERHEAD = 400;

    private final Clock clock;
    private final long maxBytes;
    private final Map<State, Map<String, Receipt>> byState = new EnumMap<>(State.class);
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong forgotten = new AtomicLong();
    private long answeredBytes;

    Shelf(Clock clock, long maxBytes) {
        this.clock = clock;
        this.maxBytes = maxBytes;
    }

    @Nullable
    Receipt get(String id) {
        for (Map<String, Receipt> receipts : byState.values()) {
            Receipt receipt = receipts.get(id);
            if (receipt != null) {
                if (!expired(receipt)) {
                    return receipt;
                }
                remove(receipt);
            }
        }
        return null;
    }

    /** Keeps {@code receipt} unless a later record is here. */
    void put(Receipt receipt) {
        Receipt old = get(receipt.id());
        if (old == null || receipt.supersedes(old)) {
            if (old != null) {
                remove(old);
            }
            add(receipt);
            makeRoom();
        }
    }

    /** Whether the keys alone leave the answers no more than their quarter. */
    boolean full() {
        return bytes() - answeredBytes - (long) OVERHEAD * map(State.FREE).size() >= maxBytes - maxBytes / 4;
    }

    /** Forgets keys until the bound holds; unknown ones last. */
    void forgetOldest() {
        for (State state : List.of(State.EXECUTED, State.UNKNOWN)) {
            while (bytes() > maxBytes && !map(state).isEmpty()) {
                remove(oldest(state));
                forgotten.incrementAndGet();
            }
        }
    }

    void dropExpired() {
        byState.values().stream()
                .flatMap(receipts -> receipts.values().stream())
                .filter(this::expired)
                .toList()
                .forEach(this::remove);
    }

    /** In the order in which they came to that state. */
    Stream<Receipt> in(State state) {
        return map(state).values().stream().filter(receipt -> !expired(receipt));
    }

    int size() {
        return byState.values().stream().mapToInt(Map::size).sum();
    }

    /** Any thread may ask, as for the next two. */
    long bytes() {
        return bytes.get();
    }

    long maxBytes() {
        return maxBytes;
    }

    long forgotten() {
        return forgotten.get();
    }

    private void makeRoom() {
        while (bytes() > maxBytes && !map(State.FREE).isEmpty()) {
            remove(oldest(State.FREE));
        }
        while (bytes() > maxBytes && answeredBytes > maxBytes / 4) {
            Receipt oldest = oldest(State.ANSWERED);
            remove(oldest);
            add(oldest.as(State.EXECUTED, oldest.expiresAt()));
        }
    }

    private boolean expired(Receipt receipt) {
        return receipt.expiresAt() <= clock.millis();
    }

    private Receipt oldest(State state) {
        return map(state).values().iterator().next();
    }

    private void add(Receipt receipt) {
        map(receipt.state()).put(receipt.id(), receipt);
        count(receipt, 1);
    }

    private void remove(Receipt receipt) {
        map(receipt.state()).remove(receipt.id());
        count(receipt, -1);
    }

    private void count(Receipt receipt, int sign) {
        long size = sign
                * (OVERHEAD + 2L * receipt.call().length() + receipt.answer().length());
        bytes.addAndGet(size);
        if (receipt.state() == State.ANSWERED) {
            answeredBytes += size;
        }
    }

    private Map<String, Receipt> map(State state) {
        return byState.computeIfAbsent(state, ignored -> new LinkedHashMap<>());
    }
}
