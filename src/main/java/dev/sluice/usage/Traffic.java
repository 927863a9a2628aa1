package dev.sluice.usage;

import dev.sluice.call.Call;
import dev.sluice.call.CallObserver;
import dev.sluice.call.Refusal;
import dev.sluice.call.Reporter;
import dev.sluice.call.Trace;
import dev.sluice.policy.Policies;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Each upstream's calls since this process started, for the status. The console draws their differences. */
@Singleton
final class Traffic implements CallObserver, Reporter {
    private final Map<String, Counters> upstreams = new ConcurrentHashMap<>();
    private final Supplier<Set<String>> known;

    private static final class Counters {
        final LongAdder calls = new LongAdder();
        final LongAdder sent = new LongAdder();
        final LongAdder partnerErrors = new LongAdder();
        final LongAdder waitedMillis = new LongAdder();
        final Map<String, LongAdder> refused = new ConcurrentHashMap<>();
        final Map<String, LongAdder> cache = new ConcurrentHashMap<>();
        final Map<String, LongAdder> callers = new ConcurrentHashMap<>();
    }

    @Inject
    Traffic(Policies policies) {
        this(() -> policies.current().upstreams().keySet());
    }

    Traffic(Supplier<Set<String>> known) {
        this.known = known;
    }

    @Override
    public void ended(String upstream, String route, Call call, int status, @Nullable Refusal refusal, long tookNanos) {
        Counters counters = find(upstreams, upstream, name -> new Counters());
        Trace trace = call.trace();
        if (trace.writes() > 0) {
            counters.sent.add(trace.writes());
        }
        if (call.miss()) {
            return;
        }
        counters.calls.increment();
        if (refusal == null && status >= 500) {
            counters.partnerErrors.increment();
        }
        if (trace.waitedMillis() > 0) {
            counters.waitedMillis.add(trace.waitedMillis());
        }
        count(counters.refused, refusal == null ? null : refusal.problem().code());
        count(counters.cache, trace.cacheResult());
        count(counters.callers, call.message().caller());
    }

    @Override
    public JsonObject report() {
        upstreams.keySet().retainAll(known.get());
        JsonObject report = new JsonObject();
        for (String name : known.get()) {
            Counters counters = find(upstreams, name, absent -> new Counters());
            report.put(
                    name,
                    JsonObject.of(
                            "traffic",
                            new JsonObject()
                                    .put("calls", counters.calls.sum())
                                    .put("sent", counters.sent.sum())
                                    .put("partner-errors", counters.partnerErrors.sum())
                                    .put("waited-ms", counters.waitedMillis.sum())
                                    .put("refused", sums(counters.refused))
                                    .put("cache", sums(counters.cache))
                                    .put("callers", sums(counters.callers))));
        }
        return JsonObject.of("upstreams", report);
    }

    private static void count(Map<String, LongAdder> counters, @Nullable String name) {
        if (name != null) {
            find(counters, name, absent -> new LongAdder()).increment();
        }
    }

    // computeIfAbsent alone would lock whenever the key is not the first of its bin.
    private static <V> V find(Map<String, V> map, String key, Function<String, V> make) {
        V found = map.get(key);
        return found != null ? found : map.computeIfAbsent(key, make);
    }

    private static JsonObject sums(Map<String, LongAdder> counters) {
        JsonObject sums = new JsonObject();
        counters.forEach((name, counter) -> sums.put(name, counter.sum()));
        return sums;
    }
}
