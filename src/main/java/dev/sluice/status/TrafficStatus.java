package dev.sluice.status;

import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Map;

/**
 * One upstream's calls since this process started.
 *
 * @param refused calls that Sluice answered itself, by error code; a partner's timeouts are among them
 * @param cache calls by cache result
 * @param callers calls by caller
 */
public record TrafficStatus(
        long calls,
        long sent,
        long partnerErrors,
        long waitedMillis,
        Map<String, Long> refused,
        Map<String, Long> cache,
        Map<String, Long> callers,
        List<CallGroup.CallGroupCount> groups,
        FailureStreak streak)
        implements StatusPart {

    static TrafficStatus fromJson(LenientJson json) {
        return new TrafficStatus(
                json.whole("calls"),
                json.whole("sent"),
                json.whole("partner-errors"),
                json.whole("waited-ms"),
                json.map("refused", LenientJson::whole),
                json.map("cache", LenientJson::whole),
                json.map("callers", LenientJson::whole),
                json.list("groups", CallGroup.CallGroupCount::fromJson),
                FailureStreak.fromJson(json.object("failure-streak")));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject()
                .put("calls", calls)
                .put("sent", sent)
                .put("partner-errors", partnerErrors)
                .put("waited-ms", waitedMillis)
                .put("refused", StatusPart.countsToJson(refused))
                .put("cache", StatusPart.countsToJson(cache))
                .put("callers", StatusPart.countsToJson(callers))
                .put("groups", StatusPart.array(groups))
                .put("failure-streak", streak.toJson());
    }
}
