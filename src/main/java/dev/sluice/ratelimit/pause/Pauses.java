package dev.sluice.ratelimit.pause;

import dev.sluice.cluster.membership.RosterAttachment;
import dev.sluice.cluster.roster.RedisClockOffset;
import dev.sluice.cluster.roster.Roster;
import dev.sluice.cluster.roster.RosterEditor;
import dev.sluice.core.Clock;
import dev.sluice.core.Digest;
import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import dev.sluice.policy.select.Selector;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The pauses that this replica knows of. They reach the other replicas as an attachment of the roster. Any thread may
 * read them; the coordinator changes them.
 */
public final class Pauses implements RosterAttachment {
    /** The key that pauses every call. */
    public static final String ALL = PauseSet.WHOLE_UPSTREAM;

    private final Clock clock;
    private final Supplier<RedisClockOffset> time;
    private final Runnable changed;
    private volatile PauseSet known = PauseSet.EMPTY;
    private PauseSet stored = PauseSet.EMPTY;
    private @Nullable Roster storedIn;

    public Pauses(Clock clock, Supplier<RedisClockOffset> time, Runnable changed) {
        this.clock = clock;
        this.time = time;
        this.changed = changed;
    }

    /**
     * The key that pauses the calls of a route, those with a message's value of a selector, or those with both. A
     * message that the selector cannot read may have any value, so its key is that of all values.
     */
    public static String keyOf(@Nullable String route, @Nullable Selector per, @Nullable Message message) {
        if (per == null || message == null) {
            return route == null ? ALL : Digest.of(route);
        }
        try {
            return route == null
                    ? Digest.of(per.text(), per.pick(message))
                    : Digest.of(route, per.text(), per.pick(message));
        } catch (Refusal unreadable) {
            return keyOf(route, null, null);
        }
    }

    /** Whether any of these keys is paused. */
    public boolean anyOf(List<String> keys) {
        return any() && keys.stream().anyMatch(key -> remaining(key) > 0);
    }

    public boolean any() {
        return !known.pauses().isEmpty();
    }

    /** For how many more milliseconds {@code key} is paused. */
    public long remaining(String key) {
        PauseSet.Pause pause = known.pauses().get(key);
        return pause == null ? 0 : Math.max(0, pause.until() - time.get().earliest(clock.millis()));
    }

    /** How many routes and {@code per} values are paused. */
    public long pausedKeys() {
        return known.pauses().keySet().stream()
                .filter(key -> !key.equals(ALL) && remaining(key) > 0)
                .count();
    }

    /** Never shortens a pause. */
    public void pause(String key, long millis) {
        long now = time.get().latest(clock.millis());
        var pause = new PauseSet.Pause(Math.max(now, known.resumedAt() + 1), now + millis);
        merge(new PauseSet(Map.of(key, pause), 0));
        changed.run();
    }

    /** Ends every pause that has begun. */
    public void resume() {
        long now = time.get().latest(clock.millis());
        long last =
                known.pauses().values().stream().mapToLong(PauseSet.Pause::at).reduce(now, Math::max);
        merge(new PauseSet(Map.of(), last));
        changed.run();
    }

    /** Whether a roster has all that this replica knows. */
    public boolean areIn(Roster roster) {
        PauseSet there = PauseSet.read(roster.attachments());
        return there.merge(known, 0).equals(there);
    }

    @Override
    public void learn(Roster roster, long now) {
        if (!Objects.equals(roster, storedIn)) {
            storedIn = roster;
            stored = PauseSet.read(roster.attachments());
        }
        merge(stored);
    }

    @Override
    public void attachTo(RosterEditor editor) {
        PauseSet current = known.merge(stored, editor.now());
        // Release 423a99f cannot read a roster without these fields.
        if (!current.equals(stored) || !editor.hasAttachment(PauseSet.FIELD)) {
            current.write(editor::attach);
        }
    }

    PauseSet known() {
        return known;
    }

    void merge(PauseSet other) {
        known = known.merge(other, time.get().earliest(clock.millis()));
    }
}
