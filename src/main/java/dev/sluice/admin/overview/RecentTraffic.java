package dev.sluice.admin.overview;

import dev.sluice.status.CallGroup;
import dev.sluice.status.StatusPart;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * One upstream's calls on all replicas in the last {@link FleetOverview#TRAFFIC_SECONDS} seconds.
 *
 * @param seconds fewer, just after a start
 * @param failed calls that Sluice tried and that failed, by {@code Sluice-Error} or as {@code 5xx}
 * @param refused calls that Sluice would not send, by {@code Sluice-Error}
 */
record RecentTraffic(
        long seconds,
        long calls,
        long sent,
        Map<String, Long> failed,
        Map<String, Long> refused,
        Map<CallGroup, Long> callsByGroup,
        Map<CallGroup, Long> sentByGroup)
        implements StatusPart {

    static RecentTraffic of(String upstream, TimeSeries series) {
        int span = FleetOverview.TRAFFIC_SECONDS;
        Map<String, Long> failed = series.sums(upstream + "/failed:", span);
        long errors = series.sum(upstream + "/partner-errors", span);
        if (errors > 0) {
            failed.put("5xx", errors);
        }
        return new RecentTraffic(
                Math.min(span, series.length()),
                series.sum(upstream + "/calls", span),
                series.sum(upstream + "/sent", span),
                failed,
                series.sums(upstream + "/refused:", span),
                byGroup(series.sums(upstream + "/" + StatusReadings.GROUP_CALLS, span)),
                byGroup(series.sums(upstream + "/" + StatusReadings.GROUP_SENT, span)));
    }

    static long total(Map<String, Long> counts) {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }

    /** The calls of the groups that are wanted, added up under a name that each group gives. */
    Map<String, Long> callsBy(Function<CallGroup, String> name, Predicate<CallGroup> wanted) {
        return sums(callsByGroup, name, wanted);
    }

    Map<String, Long> sentByCaller(Predicate<CallGroup> wanted) {
        return sums(sentByGroup, CallGroup::caller, wanted);
    }

    @Override
    public JsonObject toJson() {
        Map<String, Long> sentBy = sentByCaller(group -> true);
        JsonArray callers = new JsonArray();
        callsBy(CallGroup::caller, group -> true)
                .forEach((caller, count) -> callers.add(callerJson(caller, count, sentBy.getOrDefault(caller, 0L))));
        return new JsonObject()
                .put("seconds", seconds)
                .put("calls", calls)
                .put("sent", sent)
                .put("failed", total(failed))
                .put("refused", total(refused))
                .put("callers", callers);
    }

    private JsonObject callerJson(String caller, long callerCalls, long callerSent) {
        Map<String, Long> byError = callsBy(
                CallGroup::error, group -> group.caller().equals(caller) && CallGroup.isPartnerFailure(group.error()));
        Map<String, Long> byCause = callsBy(
                group -> group.limit().isEmpty() ? group.error() : group.error() + " by " + group.limit(),
                group -> group.caller().equals(caller) && group.refused());
        return new JsonObject()
                .put("caller", caller.isEmpty() ? null : caller)
                .put("calls", callerCalls)
                .put("sent", callerSent)
                .put("unanswered", total(byError))
                .put("refused", StatusPart.countsToJson(byCause));
    }

    private static Map<String, Long> sums(
            Map<CallGroup, Long> counts, Function<CallGroup, String> name, Predicate<CallGroup> wanted) {
        Map<String, Long> sums = new TreeMap<>();
        counts.forEach((group, count) -> {
            if (wanted.test(group)) {
                sums.merge(name.apply(group), count, Long::sum);
            }
        });
        return sums;
    }

    private static Map<CallGroup, Long> byGroup(Map<String, Long> byName) {
        return byName.entrySet().stream()
                .collect(Collectors.toMap(entry -> CallGroup.decode(entry.getKey()), Map.Entry::getValue));
    }
}
