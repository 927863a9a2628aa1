package dev.sluice.ratelimit.unseen;

import dev.sluice.cluster.membership.Seat;
import dev.sluice.cluster.roster.RedisClockOffset;
import dev.sluice.cluster.roster.RosterView;
import dev.sluice.ratelimit.ledger.SlotLedger;
import dev.sluice.ratelimit.ledger.SlotLedger.Span;
import dev.sluice.ratelimit.ledger.SlotLog;
import dev.sluice.ratelimit.rules.LimitRules;
import dev.sluice.ratelimit.rules.LimitScope;
import dev.sluice.ratelimit.rules.LimitWindow;
import dev.sluice.ratelimit.rules.LogRef;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** What this replica last saw of the logs in Redis. It relies on that when cut off, and writes it back after a loss. */
public final class LogSnapshots {
    /** Snapshots of {@code per} values. A value without one counts as full up to its ceiling while Redis is away. */
    private static final int MAX_KEYED = 50_000;

    private static final int DETAILED_STEPS = 16;

    private final Map<String, LogSnapshot> unkeyed = new HashMap<>();
    private final Map<String, LogSnapshot> keyed = new LinkedHashMap<>();

    /** Spans that show how old a log's slots are. A {@code detailed} reading has more of them. */
    public static List<Span> probes(LimitScope scope, boolean detailed) {
        if (scope.keep() <= Seat.LEASE) {
            return List.of();
        }
        List<Span> probes = new ArrayList<>(List.of(Span.probe(Seat.LEASE)));
        for (LimitWindow window : scope.windows()) {
            for (int i = 1; detailed && !window.fixed() && window.length() > Seat.LEASE && i < DETAILED_STEPS; i++) {
                probes.add(Span.probe(window.length() * i / DETAILED_STEPS));
            }
        }
        return probes;
    }

    /** When a request was sent and answered, and under which roster. */
    public record Observation(long sentAt, long receivedAt, long latestStamp, RosterView view, RedisClockOffset time) {}

    /** Returns whether the log has changed since it was last seen. */
    public boolean observe(
            LogRef log, List<Span> spans, SlotLedger.Reading reading, boolean detailed, Observation when) {
        String source = SlotLog.source(when.view.epoch(), reading.createdAt());
        LogSnapshot before = get(log);
        LogSnapshot snapshot;
        if (!detailed
                && before != null
                && before.detailed()
                && before.source().equals(source)
                && before.view().equals(when.view)) {
            snapshot = before.grown(reading.total(), when.sentAt, when.latestStamp);
        } else {
            List<LogSnapshot.Probe> probes = new ArrayList<>();
            for (int i = 0; i < spans.size(); i++) {
                Span span = spans.get(i);
                long edge =
                        span.window() > 0 ? when.receivedAt + 1 - span.window() : when.time.latestLocal(span.since());
                probes.add(new LogSnapshot.Probe(edge, reading.used().get(i)));
            }
            List<LogSnapshot.Step> steps = LogSnapshot.steps(probes, when.latestStamp);
            snapshot = new LogSnapshot(log.scope(), source, reading.total(), when.sentAt, when.view, steps, detailed);
        }
        if (log.scope().per() == null) {
            unkeyed.put(log.key(), snapshot);
        } else {
            keyed.remove(log.key());
            keyed.put(log.key(), snapshot);
            forgetOldest(when.receivedAt);
        }
        return reading.total() != (before == null ? 0 : before.total());
    }

    @Nullable
    LogSnapshot get(LogRef log) {
        return (log.scope().per() == null ? unkeyed : keyed).get(log.key());
    }

    /** The time as of which the snapshots of all these logs are complete. */
    long oldest(List<LogRef> logs, long now, long never) {
        long oldest = now;
        for (LogRef log : logs) {
            LogSnapshot snapshot = get(log);
            oldest = Math.min(oldest, snapshot == null ? never : snapshot.asOf());
        }
        return oldest;
    }

    void retain(LimitRules rules) {
        unkeyed.keySet().removeIf(name -> rules.scope(name) == null);
    }

    /** Each snapshot from before {@code epoch}, to be turned into a history at the time it is sent. */
    public List<LongFunction<SlotLedger.History>> olderThan(String epoch) {
        List<LongFunction<SlotLedger.History>> histories = new ArrayList<>();
        BiConsumer<String, LogSnapshot> add = (key, snapshot) -> {
            if (!snapshot.view().epoch().equals(epoch) && !snapshot.steps().isEmpty()) {
                histories.add(now -> snapshot.history(key, now));
            }
        };
        unkeyed.forEach(add);
        keyed.forEach(add);
        return histories;
    }

    public void forgetOldest(long now) {
        Iterator<LogSnapshot> oldestFirst = keyed.values().iterator();
        while (oldestFirst.hasNext() && (oldestFirst.next().expired(now) || keyed.size() > MAX_KEYED)) {
            oldestFirst.remove();
        }
    }
}
