package dev.sluice.ratelimit.source;

import dev.sluice.cluster.roster.RedisClockOffset;
import dev.sluice.ratelimit.ledger.SlotLedger;
import dev.sluice.ratelimit.ledger.SlotLedger.Span;
import dev.sluice.ratelimit.queue.ReleaseForecast;
import dev.sluice.ratelimit.queue.WaitReason;
import dev.sluice.ratelimit.rules.LimitWindow;
import dev.sluice.ratelimit.rules.LogRef;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What one request checks in one log, and what the reply means. Its spans are the scope's windows, in order, and then
 * any ceilings and probes.
 */
final class LogCheck {
    private final LogRef log;
    private final List<Span> spans = new ArrayList<>();
    private int firstForecastProbe = -1;

    LogCheck(LogRef log, Function<LimitWindow, Span> spanOf) {
        this.log = log;
        log.scope().windows().forEach(window -> spans.add(spanOf.apply(window)));
    }

    LogRef log() {
        return log;
    }

    List<Span> spans() {
        return spans;
    }

    /** Returns the span's index. */
    int add(Span span) {
        spans.add(span);
        return spans.size() - 1;
    }

    /** The limit that a span stands for; null for any other span. */
    @Nullable
    LimitWindow windowOf(int span) {
        List<LimitWindow> windows = log.scope().windows();
        return span >= 0 && span < windows.size() ? windows.get(span) : null;
    }

    void addForecastProbes() {
        firstForecastProbe = spans.size();
        for (LimitWindow window : log.scope().windows()) {
            for (int part = 0; part < ReleaseForecast.PARTS && !window.fixed() && !window.shadow(); part++) {
                spans.add(Span.probe(Math.max(1, window.length() * part / ReleaseForecast.PARTS)));
            }
        }
    }

    /** Null without probes. {@code lasting} gives the span that each window is expected to have from now on. */
    @Nullable
    ReleaseForecast forecast(SlotLedger.Reading reading, IntFunction<Span> lasting, long now, RedisClockOffset time) {
        if (firstForecastProbe < 0) {
            return null;
        }
        List<ReleaseForecast.Window> forecasts = new ArrayList<>();
        int probe = firstForecastProbe;
        for (int i = 0; i < log.scope().windows().size(); i++) {
            LimitWindow window = log.scope().windows().get(i);
            if (!window.shadow()) {
                int probes = window.fixed() ? 0 : ReleaseForecast.PARTS;
                long endsIn =
                        window.fixed() ? window.periodAt(time.earliest(now)).end() - time.earliest(now) : 0;
                Span span = lasting.apply(i);
                forecasts.add(new ReleaseForecast.Window(
                        window.length(),
                        span.allowed(),
                        span.allowedOthers(),
                        reading.used().get(i),
                        reading.used().subList(probe, probe + probes),
                        endsIn));
                probe += probes;
            }
        }
        return new ReleaseForecast(now, reading.total(), forecasts);
    }

    /** The enforced limit with the least room. */
    LimitWindow fullest(SlotLedger.Reading reading) {
        int fullest = IntStream.range(0, log.scope().windows().size())
                .boxed()
                .min(Comparator.comparingLong(
                        i -> spans.get(i).allowed() - reading.used().get(i)))
                .orElseThrow();
        return log.scope().windows().get(fullest);
    }

    WaitReason spread(long due, long spreadMicros) {
        LimitWindow window = log.scope().windows().stream()
                .filter(each -> each.limit().spread() && !each.shadow())
                .findFirst()
                .orElseThrow();
        return WaitReason.spread(log.key(), window, due, spreadMicros);
    }

    /** Calls that cost more than a span allows at all wait in a line of their own, and so hold up no cheaper one. */
    String lineKey(int span, SlotLedger.Ask ask, long cost) {
        long allowed = spans.get(span).allowed(ask.high());
        return allowed > 0 && allowed < cost ? log.key() + "*" + Long.highestOneBit(cost) : log.key();
    }

    static long costIn(SlotLedger.Ask ask, int log) {
        return ask.charges().stream()
                .filter(charge -> charge.log() == log)
                .mapToLong(SlotLedger.Charge::cost)
                .sum();
    }
}
