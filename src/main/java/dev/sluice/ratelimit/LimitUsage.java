package dev.sluice.ratelimit;

import dev.sluice.cluster.membership.Seat;
import dev.sluice.core.Clock;
import dev.sluice.ratelimit.ledger.SlotLedger;
import dev.sluice.ratelimit.queue.GrantBatch;
import dev.sluice.ratelimit.rules.LimitRules;
import dev.sluice.ratelimit.rules.LimitScope;
import dev.sluice.ratelimit.rules.LimitWindow;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** How full each limit was when this replica last looked. For a {@code per} limit, its fullest recent value. */
final class LimitUsage {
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

    private record LevelKey(String scope, LimitWindow window) {}

    private final Clock clock;
    private final Map<LevelKey, Level> levels = new HashMap<>();
    private long tightUntil;

    LimitUsage(Clock clock) {
        this.clock = clock;
    }

    Level level(LimitScope scope, LimitWindow window) {
        return levels.computeIfAbsent(new LevelKey(scope.name(), window), key -> new Level());
    }

    long used(Level level, LimitWindow window) {
        return clock.millis() - level.seenAt > window.keep() + Seat.LEASE ? 0 : level.used;
    }

    /** Whether some limit has lately been near enough to full for a prompt settlement to matter. */
    boolean tight() {
        return clock.millis() < tightUntil;
    }

    void retain(LimitRules rules) {
        levels.keySet().removeIf(key -> {
            LimitScope scope = rules.scope(key.scope);
            return scope == null || !scope.windows().contains(key.window);
        });
    }

    void note(GrantBatch batch, SlotLedger.Reply reply) {
        long now = clock.millis();
        long[] granted = new long[batch.logs().size()];
        for (int i = 0; i < batch.asks().size(); i++) {
            SlotLedger.Ask ask = batch.asks().get(i);
            int count = reply.grants().get(i).count();
            for (SlotLedger.Charge charge : ask.charges()) {
                granted[charge.log()] += count * charge.cost();
            }
            if (count < ask.count()) {
                tightUntil = now + RECENT;
            }
        }
        for (int i = 0; i < granted.length; i++) {
            LimitScope scope = batch.logs().get(i).scope();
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

    private void note(LimitScope scope, LimitWindow window, long used, long granted, long now) {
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
