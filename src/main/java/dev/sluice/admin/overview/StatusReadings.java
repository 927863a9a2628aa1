package dev.sluice.admin.overview;

import dev.sluice.status.CallGroup;
import dev.sluice.status.HeadroomStatus;
import dev.sluice.status.RedisStatus;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.status.TrafficStatus;
import dev.sluice.status.UpstreamStatus;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The numbers in one replica's status that the console draws, by the name of their series: {@code <upstream>/<what>}.
 *
 * @param counters only ever rise; their series is the rise in each second
 */
record StatusReadings(Map<String, Long> counters, Map<String, Long> gauges) {
    static final String GROUP_CALLS = "group-calls:";
    static final String GROUP_SENT = "group-sent:";

    private static final Pattern COMMON =
            Pattern.compile("\\.redis/.*|[^/]*/(limit:.*|paused|breaker|cut-off)", Pattern.DOTALL);

    static StatusReadings of(ReplicaStatus status) {
        StatusReadings readings = new StatusReadings(new HashMap<>(), new HashMap<>());
        status.upstreams().forEach((name, upstream) -> readings.addUpstream(name + "/", upstream));
        if (status.redis() != null) {
            readings.addRedis(".redis/state", status.redis().state());
            readings.addRedis(".redis/cache", status.redis().cache());
        }
        return readings;
    }

    /** Whether all replicas measure the same thing, so that the highest reading counts instead of their sum. */
    static boolean common(String series) {
        return COMMON.matcher(series).matches();
    }

    /** Whether the series counts one {@link CallGroup}. The overview gives only the sums of those. */
    static boolean isOfGroup(String series) {
        return series.startsWith("group-", series.indexOf('/') + 1);
    }

    private void addRedis(String prefix, RedisStatus redis) {
        gauges.put(prefix + "-latency-us", redis.reachable() ? Math.round(redis.latencyMillis() * 1000) : 0);
        if (redis.server() != null) {
            counters.put(prefix + "-evictions", redis.server().evictions());
        }
    }

    private void addUpstream(String prefix, UpstreamStatus upstream) {
        TrafficStatus traffic = upstream.traffic();
        if (traffic != null) {
            counters.put(prefix + "calls", traffic.calls());
            counters.put(prefix + "sent", traffic.sent());
            counters.put(prefix + "partner-errors", traffic.partnerErrors());
            counters.put(prefix + "waited-ms", traffic.waitedMillis());
            traffic.refused()
                    .forEach((code, count) -> counters.put(
                            prefix + (CallGroup.isPartnerFailure(code) ? "failed:" : "refused:") + code, count));
            for (CallGroup.CallGroupCount count : traffic.groups()) {
                String group = count.group().encode();
                counters.put(prefix + GROUP_CALLS + group, count.calls());
                counters.put(prefix + GROUP_SENT + group, count.sent());
            }
            traffic.cache().forEach((result, count) -> counters.put(prefix + "cache:" + result, count));
            traffic.callers().forEach((caller, count) -> counters.put(prefix + "caller:" + caller, count));
        }
        HeadroomStatus headroom = upstream.headroom();
        if (headroom != null) {
            counters.put(prefix + "headroom-used", headroom.spent());
            gauges.put(prefix + "headroom-allowed-per-hour", Math.round(headroom.share() * 3600));
        }
        gauges.put(prefix + "unanswered", upstream.unanswered());
        gauges.put(prefix + "queue", upstream.waiting());
        gauges.put(prefix + "paused", upstream.pausedMillis() > 0 ? 1L : 0L);
        gauges.put(prefix + "breaker", upstream.hasBreaker("open") || upstream.hasBreaker("half-open") ? 1L : 0L);
        if (upstream.cutOff()) {
            gauges.put(prefix + "cut-off", 1L);
        } else {
            upstream.limits().forEach(limit -> gauges.put(prefix + "limit:" + limit.label(), limit.used()));
        }
    }
}
