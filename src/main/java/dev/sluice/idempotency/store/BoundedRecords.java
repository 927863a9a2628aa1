package dev.sluice.idempotency.store;

import dev.sluice.core.Clock;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.KeyPhase.State;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records in a bounded memory. To make room it drops freed keys, then the oldest answers down to a quarter of the
 * bound, which leaves their keys as executed. Only {@link #forgetOldest} ever drops a key that is used up.
 */
public final class BoundedRecords {
    /** A record's objects, its id, owner and fingerprint, and its place in a map. */
    static final int OVERHEAD = 400;

    private final Clock clock;
    private final long maxBytes;
    private final Map<State, Map<String, IdempotencyRecord>> byState = new EnumMap<>(State.class);
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong forgotten = new AtomicLong();
    private final Map<String, IdempotencyRecord> deferred = new LinkedHashMap<>();
    private long answeredBytes;
    private long deferredBytes;

    public BoundedRecords(Clock clock, long maxBytes) {
        this.clock = clock;
        this.maxBytes = maxBytes;
    }

    public @Nullable IdempotencyRecord get(String id) {
        for (Map<String, IdempotencyRecord> records : byState.values()) {
            IdempotencyRecord record = records.get(id);
            if (record != null) {
                if (!expired(record)) {
                    return record;
                }
                remove(record);
            }
        }
        return null;
    }

    /** Keeps {@code record} unless a later record is here. */
    public void put(IdempotencyRecord record) {
        IdempotencyRecord old = get(record.id());
        if (old == null || record.supersedes(old)) {
            if (old != null) {
                remove(old);
            }
            add(record);
            makeRoom();
        }
    }

    /** Whether the keys alone leave the answers no more than their quarter. */
    boolean full() {
        return bytes() - answeredBytes - (long) OVERHEAD * map(State.FREE).size() >= maxBytes - maxBytes / 4;
    }

    void forget(String id) {
        Optional.ofNullable(get(id)).ifPresent(this::remove);
    }

    void forgetDeferred(Predicate<IdempotencyRecord> outdated) {
        deferred.values().stream().filter(outdated).toList().forEach(this::remove);
    }

    /** Forgets keys until the bound holds; unknown ones last. Deferred calls may take half of it. */
    public void forgetOldest() {
        while (deferredBytes > maxBytes / 2) {
            remove(deferred.values().iterator().next());
            forgotten.incrementAndGet();
        }
        for (State state : List.of(State.EXECUTED, State.UNKNOWN)) {
            while (bytes() > maxBytes && !map(state).isEmpty()) {
                remove(oldest(state));
                forgotten.incrementAndGet();
            }
        }
    }

    public void dropExpired() {
        byState.values().stream()
                .flatMap(records -> records.values().stream())
                .filter(this::expired)
                .toList()
                .forEach(this::remove);
    }

    /** In the order in which they came to that state. */
    public Stream<IdempotencyRecord> in(State state) {
        return map(state).values().stream().filter(record -> !expired(record));
    }

    public int size() {
        return byState.values().stream().mapToInt(Map::size).sum();
    }

    /** Any thread may ask, as for the next two. */
    public long bytes() {
        return bytes.get();
    }

    public long maxBytes() {
        return maxBytes;
    }

    public long forgotten() {
        return forgotten.get();
    }

    private void makeRoom() {
        while (bytes() > maxBytes && !map(State.FREE).isEmpty()) {
            remove(oldest(State.FREE));
        }
        while (bytes() > maxBytes && answeredBytes > maxBytes / 4) {
            IdempotencyRecord oldest = oldest(State.ANSWERED);
            remove(oldest);
            add(oldest.withoutAnswer());
        }
    }

    private boolean expired(IdempotencyRecord record) {
        return record.expiresAt() <= clock.millis();
    }

    private IdempotencyRecord oldest(State state) {
        return map(state).values().iterator().next();
    }

    private void add(IdempotencyRecord record) {
        map(record.phase().state()).put(record.id(), record);
        count(record, 1);
    }

    private void remove(IdempotencyRecord record) {
        map(record.phase().state()).remove(record.id());
        count(record, -1);
    }

    private void count(IdempotencyRecord record, int sign) {
        long size = sign
                * (OVERHEAD
                        + 2L * record.call().length()
                        + record.facts().json().length()
                        + record.answer().length());
        bytes.addAndGet(size);
        if (record.phase().state() == State.ANSWERED) {
            answeredBytes += size;
        } else if (record.phase() == KeyPhase.DEFERRED) {
            deferredBytes += size;
            deferred.compute(record.id(), (id, old) -> sign > 0 ? record : null);
        }
    }

    private Map<String, IdempotencyRecord> map(State state) {
        return byState.computeIfAbsent(state, ignored -> new LinkedHashMap<>());
    }
}
