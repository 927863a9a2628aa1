package dev.sluice.status;

import io.vertx.core.json.JsonObject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One upstream's rate limiter. Its members stand directly in the upstream's object.
 *
 * @param state where slots come from, such as "shared" or "memory"
 * @param share the fraction of each limit that this replica may use while Redis is away
 * @param waitingFlows how many callers, or values of {@code fairPer}, the waiting calls belong to
 * @param limitsOf the upstream whose limiter this is, if it is not this one's own
 * @param pausedMillis what is left of a pause of the whole upstream, or 0
 */
public record LimiterStatus(
        String state,
        double share,
        List<LimitStatus> limits,
        long waiting,
        long maxQueue,
        long waitingFlows,
        @Nullable String fairPer,
        @Nullable String limitsOf,
        long pausedMillis,
        long pausedKeys,
        @Nullable ConcurrencyStatus concurrency)
        implements StatusPart {
    static LimiterStatus fromJson(LenientJson json) {
        return new LimiterStatus(
                json.text("state"),
                json.number("share"),
                json.list("limits", LimitStatus::fromJson),
                json.object("queue").whole("waiting"),
                json.object("queue").whole("max"),
                json.object("queue").whole("flows"),
                json.optionalText("fair-per"),
                json.optionalText("limits-of"),
                json.object("pause").whole("remaining-ms"),
                json.whole("paused-keys"),
                json.optional("concurrency", ConcurrencyStatus::fromJson));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject()
                .put("state", state)
                .put("share", share)
                .put("limits", StatusPart.array(limits))
                .put("queue", JsonObject.of("waiting", waiting, "max", maxQueue, "flows", waitingFlows))
                .put("fair-per", fairPer)
                .put("limits-of", limitsOf)
                .put("pause", pausedMillis == 0 ? null : JsonObject.of("remaining-ms", pausedMillis))
                .put("paused-keys", pausedKeys)
                .put("concurrency", StatusPart.objectOrNull(concurrency));
    }
}
