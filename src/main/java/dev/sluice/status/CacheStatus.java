package dev.sluice.status;

import io.vertx.core.json.JsonObject;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the cache has done for one upstream.
 *
 * @param reads by result
 * @param hitRate of the last seconds; null without reads
 */
public record CacheStatus(
        Map<String, Long> reads,
        @Nullable Double hitRate,
        double amplification,
        long refreshFailures,
        long pendingPurges)
        implements StatusPart {

    static CacheStatus fromJson(LenientJson json) {
        return new CacheStatus(
                json.map("reads", LenientJson::whole),
                json.optionalNumber("hit-rate"),
                json.number("amplification"),
                json.whole("refresh-failures"),
                json.whole("pending-purges"));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject()
                .put("reads", StatusPart.countsToJson(reads))
                .put("hit-rate", hitRate)
                .put("amplification", amplification)
                .put("refresh-failures", refreshFailures)
                .put("pending-purges", pendingPurges);
    }
}
