package dev.sluice.seat;

import dev.sluice.call.Clock;
import java.util.Map;
import java.util.function.Supplier;

/** The pauses that this replica knows of. Any thread may read them; the coordinator changes them. */
public final class Pauses {
    /** The key that pauses every call. */
    public static final String ALL = PauseBook.WHOLE_UPSTREAM;

    private final Clock clock;
    private final Supplier<StoreTime> time;
    private final Runnable changed;
    private volatile PauseBook book = PauseBook.EMPTY;

    Pauses(Clock clock, Supplier<StoreTime> time, Runnable changed) {
        this.clock = clock;
        this.time = time;
        this.changed = changed;
    }

    public boolean any() {
        return !book.pauses().isEmpty();
    }

    /** For how many more milliseconds {@code key} is paused. */
    public long remaining(String key) {
        PauseBook.Pause pause = book.pauses().get(key);
        return pause == null ? 0 : Math.max(0, pause.until() - time.get().earliest(clock.millis()));
    }

    public long pausedKeys() {
        return book.pauses().keySet().stream()
                .filter(key -> !key.equals(ALL) && remaining(key) > 0)
                .count();
    }

    /** Never shortens a pause. */
    public void pause(String key, long millis) {
        long now = time.get().latest(clock.millis());
        var pause = new PauseBook.Pause(Math.max(now, book.resumedAt() + 1), now + millis);
        learn(new PauseBook(Map.of(key, pause), 0));
        changed.run();
    }

    /** Ends every pause that has begun. */
    public void resume() {
        long now = time.get().latest(clock.millis());
        long last =
                book.pauses().values().stream().mapToLong(PauseBook.Pause::at).reduce(now, Math::max);
        learn(new PauseBook(Map.of(), last));
        changed.run();
    }

    PauseBook book() {
        return book;
    }

    void learn(PauseBook other) {
        book = book.merge(other, time.get().earliest(clock.millis()));
    }
}
