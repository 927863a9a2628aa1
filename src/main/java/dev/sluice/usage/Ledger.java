package dev.sluice.usage;

import dev.sluice.call.Call;
import dev.sluice.call.CallObserver;
import dev.sluice.call.Clock;
import dev.sluice.call.Refusal;
import dev.sluice.call.Trace;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/** Counts every call in memory, by day in UTC. It is on the proxy's path, so it takes no lock and does no I/O. */
@Singleton
final class Ledger implements CallObserver {
    private static final long DAY_MILLIS = Duration.ofDays(1).toMillis();

    private record Day(long number, Map<String, Tally> tallies) {}

    private final Clock clock;
    private final Map<Long, Day> days = new ConcurrentSkipListMap<>();
    private volatile Day latest = new Day(-1, Map.of());

    Ledger(Clock clock) {
        this.clock = clock;
    }

    @Override
    public void ended(String upstream, String route, Call call, int status, @Nullable Refusal refusal, long tookNanos) {
        Trace trace = call.trace();
        Tally tally = tally(upstream);
        Row row = tally.row(route, Objects.requireNonNullElse(call.message().caller(), ""));
        if (trace.writes() > 0) {
            row.add(Column.SENT, trace.writes());
        }
        if (call.miss()) {
            // The cache's own refresh: the partner saw it, but no caller made it.
            return;
        }
        row.add(Column.CALLS, 1);
        if (refusal != null) {
            row.add(Column.REFUSED, 1);
        } else if (status >= 500) {
            row.add(Column.PARTNER_ERRORS, 1);
        }
        if (trace.perValue() != null) {
            tally.perValues.add(trace.perValue());
        }
        String key = trace.cacheKey();
        if (key != null) {
            tally.cacheKeys.add(key);
            if (refusal == null && servedFromCache(trace.cacheResult())) {
                row.add(Column.CACHE_HITS, 1);
                tally.entries.hit(route, key);
            }
        }
    }

    LocalDate today() {
        return LocalDate.ofEpochDay(clock.epochMillis() / DAY_MILLIS);
    }

    List<Tally> tallies() {
        return days.values().stream()
                .flatMap(day -> day.tallies().values().stream())
                .toList();
    }

    /** Only for a day that has ended. */
    void forget(Tally tally) {
        days.computeIfPresent(tally.day.toEpochDay(), (number, day) -> {
            day.tallies().remove(tally.upstream);
            return day.tallies().isEmpty() ? null : day;
        });
    }

    private static boolean servedFromCache(@Nullable String result) {
        return "l1".equals(result) || "l2".equals(result) || "stale".equals(result) || "joined".equals(result);
    }

    private Tally tally(String upstream) {
        long number = clock.epochMillis() / DAY_MILLIS;
        Day day = latest;
        if (day.number() != number) {
            day = days.computeIfAbsent(number, absent -> new Day(number, new ConcurrentHashMap<>()));
            latest = day;
        }
        Tally tally = day.tallies().get(upstream);
        return tally != null
                ? tally
                : day.tallies().computeIfAbsent(upstream, absent -> new Tally(LocalDate.ofEpochDay(number), upstream));
    }
}
