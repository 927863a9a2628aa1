package dev.sluice.telemetry.metrics;

import dev.sluice.core.Clock;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallObserver;
import dev.sluice.pipeline.CallTrace;
import dev.sluice.policy.PolicyWatcher;
import dev.sluice.status.CallGroup;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.status.StatusReporter;
import dev.sluice.status.TrafficStatus;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Each upstream's calls since this process started, for the status. The diagnosis and the charts read their rise. */
@Singleton
final class TrafficCounters implements CallObserver, StatusReporter {
    private final Map<String, Counters> upstreams = new ConcurrentHashMap<>();
    private final PolicyWatcher policies;
    private final Clock clock;

    private record GroupCounters(LongAdder calls, LongAdder sent) {}

    private final class Counters {
        final LongAdder partnerErrors = new LongAdder();
        final LongAdder waitedMillis = new LongAdder();
        final Map<String, LongAdder> cache = new ConcurrentHashMap<>();
        // Every part of a group's name comes from the policy or from a fixed set, which bounds this map.
        final Map<CallGroup, GroupCounters> groups = new ConcurrentHashMap<>();
        final StreakCounter streak = new StreakCounter(clock);
    }

    TrafficCounters(PolicyWatcher policies, Clock clock) {
        this.policies = policies;
        this.clock = clock;
    }

    @Override
    public void ended(String upstream, String route, Call call, int status, @Nullable Refusal refusal, long tookNanos) {
        Counters counters = find(upstreams, upstream, name -> new Counters());
        CallTrace trace = call.trace();
        CallGroup key = groupOf(route, call, refusal);
        GroupCounters group = find(counters.groups, key, absent -> new GroupCounters(new LongAdder(), new LongAdder()));
        if (trace.writes() > 0) {
            group.sent.add(trace.writes());
        }
        String cacheResult = trace.cacheResult();
        if (CallGroup.isPartnerFailure(key.error())) {
            counters.streak.failed(key.error());
        } else if (refusal == null && trace.writes() > 0 && status != CALLER_LEFT && !"stale".equals(cacheResult)) {
            if (status >= 500) {
                counters.streak.failed(Integer.toString(status));
            } else {
                counters.streak.answered();
            }
        }
        if (call.miss()) {
            return;
        }
        group.calls.increment();
        if (refusal == null && status >= 500) {
            counters.partnerErrors.increment();
        }
        if (trace.waitedMillis() > 0) {
            counters.waitedMillis.add(trace.waitedMillis());
        }
        if (cacheResult != null) {
            find(counters.cache, cacheResult, absent -> new LongAdder()).increment();
        }
    }

    @Override
    public void report(ReplicaStatus.Builder status) {
        Set<String> known = policies.current().upstreams().keySet();
        upstreams.keySet().retainAll(known);
        known.forEach(name -> status.upstream(name).traffic(report(find(upstreams, name, absent -> new Counters()))));
    }

    private static TrafficStatus report(Counters counters) {
        List<CallGroup.CallGroupCount> groups = new ArrayList<>();
        counters.groups.forEach((group, counts) ->
                groups.add(new CallGroup.CallGroupCount(group, counts.calls.sum(), counts.sent.sum())));
        Map<String, Long> cache = new TreeMap<>();
        counters.cache.forEach((result, counter) -> cache.put(result, counter.sum()));
        return new TrafficStatus(
                groups.stream().mapToLong(CallGroup.CallGroupCount::calls).sum(),
                groups.stream().mapToLong(CallGroup.CallGroupCount::sent).sum(),
                counters.partnerErrors.sum(),
                counters.waitedMillis.sum(),
                callsBy(CallGroup::error, groups),
                cache,
                callsBy(CallGroup::caller, groups),
                groups,
                counters.streak.report());
    }

    private static CallGroup groupOf(String route, Call call, @Nullable Refusal refusal) {
        String caller = Objects.requireNonNullElse(call.message().caller(), "");
        return refusal == null
                ? new CallGroup(route, caller, "", "")
                : new CallGroup(
                        route, caller, refusal.problem().code(), Objects.requireNonNullElse(refusal.limit(), ""));
    }

    private static Map<String, Long> callsBy(Function<CallGroup, String> name, List<CallGroup.CallGroupCount> groups) {
        Map<String, Long> sums = new TreeMap<>();
        groups.stream()
                .filter(count -> count.calls() > 0)
                .forEach(count -> sums.merge(name.apply(count.group()), count.calls(), Long::sum));
        sums.remove("");
        return sums;
    }

    // computeIfAbsent alone would lock whenever the key is not the first of its bin.
    private static <K, V> V find(Map<K, V> map, K key, Function<K, V> make) {
        V found = map.get(key);
        return found != null ? found : map.computeIfAbsent(key, make);
    }
}
