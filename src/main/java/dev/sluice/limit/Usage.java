package dev.sluice.limit;

import dev.sluice.call.Clock;
import dev.sluice.seat.Seat;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** How full each limit was when this replica last looked. For a {@code per} limit, its fullest recent value. */
final class Usage {
    private static final long RECENT = 5000;

    /** One limit. Meters read it from any thread. */
    static final class Level {
        private volatile long used;
        private volatile long seenAt;
        private final LongAdder shadowed = new LongAdder();

        long shadowed() {
            return shadowed.sum();
        }
    }

    private record Key(String scope, Window window) {}

    private final Clock clock;
    private final Map<Key, Level> levels = new HashMap<>();
    private long tightUntil;

    Usage(Clock clock) {
        this.clock = clock;
    }

    Level level(Scope scope, Window window) {
        return levels.computeIfAbsent(new Key(scope.name(), window), key -> new Level());
    }

    long used(Level level, Window window) {
        return clock.millis() - level.seenAt > window.keep() + Seat.LEASE ? 0 : level.used;
    }

    /** Whether some limit has lately been near enough to full for a prompt settlement to matter. */
    boolean tight() {
        return clock.millis() < tightUntil;
    }

    void retain(Rules rules) {
        levels.keySet().removeIf(key -> {
            Scope scope = rules.scope(key.scope);
            return scope == null || !scope.windows().contains(key.window);
        });
    }

    void note(Round round, Ledger.Reply reply) {
        long now = clock.millis();
        long[] granted = new long[round.accounts().size()];
        for (int i = 0; i < round.asks().size(); i++) {
            Ledger.Ask ask = round.asks().get(i);
            int count = reply.grants().get(i).count();
            for (int log : ask.logs()) {
                granted[log] += (long) count * ask.cost();
            }
            if (count < ask.count()) {
                tightUntil = now + RECENT;
            }
        }
        for (int i = 0; i < granted.length; i++) {
            Scope scope = round.accounts().get(i).scope();
            for (int j = 0; j < scope.windows().size(); j++) {
                note(
                        scope,
                        scope.windows().get(j),
                        reply.readings().get(i).used().get(j),
                        granted[i],
                        now);
            }
        }
    }

    private void note(Scope scope, Window window, long used, long granted, long now) {
        Level level = level(scope, window);
        if (scope.per() == null || used >= level.used || now - level.seenAt > Math.min(RECENT, window.length())) {
            level.used = used;
            level.seenAt = now;
        }
        if (window.shadow()) {
            level.shadowed.add(Math.max(0, Math.min(granted, used - window.count())));
        } else if (granted > 0 && 2 * used >= window.count()) {
            tightUntil = now + RECENT;
        }
    }
}
