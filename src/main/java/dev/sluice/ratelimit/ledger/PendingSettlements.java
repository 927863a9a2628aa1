package dev.sluice.ratelimit.ledger;

import dev.sluice.ratelimit.rules.LimitRules;
import dev.sluice.ratelimit.rules.LimitScope;
import dev.sluice.ratelimit.rules.LogRef;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Answers and refunds that a ledger has yet to hear of. They go with its next request, and are never sent twice. */
public final class PendingSettlements {
    private static final int MAX_LOGS = 10_000;

    private static final class Tally {
        private final long stamp;
        private long answered;
        private long answeredAt;
        private long refunded;

        Tally(long stamp) {
            this.stamp = stamp;
        }
    }

    private final Map<LogRef, List<Tally>> byLog = new LinkedHashMap<>();
    private long refunds;

    public void answered(LogRef log, long stamp, long count, long at) {
        Tally tally = tally(log, stamp);
        tally.answeredAt = tally.answered == 0 ? at : Math.max(tally.answeredAt, at);
        tally.answered += count;
    }

    public void refunded(LogRef log, long stamp, long count) {
        tally(log, stamp).refunded += count;
        refunds += count;
    }

    public boolean isEmpty() {
        return byLog.isEmpty();
    }

    /**
     * The logs to settle, oldest first, under the current rules: a scope from before a reload would keep too little of
     * its log.
     *
     * @param answeredBy ends the list at the first log whose oldest answer came later, unless a refund waits
     */
    public List<LogRef> logs(LimitRules rules, long answeredBy, int most) {
        List<LogRef> logs = new ArrayList<>();
        for (var next = byLog.entrySet().iterator(); next.hasNext() && logs.size() < most; ) {
            Map.Entry<LogRef, List<Tally>> entry = next.next();
            if (refunds == 0 && entry.getValue().get(0).answeredAt > answeredBy) {
                break;
            }
            LimitScope scope = rules.scope(entry.getKey().scope().name());
            if (scope == null) {
                entry.getValue().forEach(tally -> refunds -= tally.refunded);
                next.remove();
            } else {
                logs.add(new LogRef(scope, entry.getKey().key()));
            }
        }
        return logs;
    }

    public List<SlotLedger.Settle> take(LogRef log, long now) {
        List<Tally> tallies = byLog.remove(log);
        if (tallies == null) {
            return List.of();
        }
        tallies.sort(Comparator.comparingLong(tally -> tally.answeredAt));
        List<SlotLedger.Settle> settles = new ArrayList<>();
        for (Tally tally : tallies) {
            if (tally.refunded > 0) {
                refunds -= tally.refunded;
                settles.add(new SlotLedger.Settle(tally.stamp, tally.refunded, SlotLedger.Settle.REFUND));
            }
            if (tally.answered > 0) {
                // Both times are rounded down, so the age may be a millisecond less than their difference.
                settles.add(
                        new SlotLedger.Settle(tally.stamp, tally.answered, Math.max(0, now - tally.answeredAt - 1)));
            }
        }
        return settles;
    }

    /** A slot that is never settled merely counts a little longer. */
    void clear() {
        byLog.clear();
        refunds = 0;
    }

    private Tally tally(LogRef log, long stamp) {
        if (byLog.size() >= MAX_LOGS) {
            clear();
        }
        List<Tally> tallies = byLog.computeIfAbsent(log, key -> new ArrayList<>(2));
        for (Tally tally : tallies) {
            if (tally.stamp == stamp) {
                return tally;
            }
        }
        Tally tally = new Tally(stamp);
        tallies.add(tally);
        return tally;
    }
}
