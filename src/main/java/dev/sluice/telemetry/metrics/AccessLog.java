package dev.sluice.telemetry.metrics;

import dev.sluice.core.Clock;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallObserver;
import dev.sluice.pipeline.CallTrace;
import dev.sluice.telemetry.calls.EndedCall;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** One JSON line for each call, if {@code SLUICE_ACCESS_LOG} is true. It names routes, never paths. */
@Singleton
final class AccessLog implements CallObserver {
    private static final Logger LOG = Logger.getLogger("sluice.access");

    private static final Pattern TRACEPARENT = Pattern.compile("[0-9a-f]{2}-([0-9a-f]{32})-");

    private final Clock clock;
    private final boolean enabled;

    AccessLog(Clock clock, @ConfigProperty(name = "sluice.access-log", defaultValue = "false") boolean enabled) {
        this.clock = clock;
        this.enabled = enabled;
    }

    @Override
    public void ended(String upstream, String route, Call call, int status, @Nullable Refusal refusal, long tookNanos) {
        if (!enabled) {
            return;
        }
        CallTrace trace = call.trace();
        LOG.info(new JsonObject()
                .put("time", Instant.ofEpochMilli(clock.epochMillis()).toString())
                .put("call-id", call.id())
                .put("trace-id", traceId(call))
                .put("upstream", upstream)
                .put("route", route)
                .put("caller", call.message().caller())
                .put("status", status)
                .put("outcome", EndedCall.outcome(call, status, refusal))
                .put("error", refusal == null ? null : refusal.problem().code())
                .put("refresh", call.miss())
                .put("sent", trace.writes())
                .put("cache", trace.cacheResult())
                .put("wait-ms", trace.waitedMillis())
                .put("took-ms", TimeUnit.NANOSECONDS.toMicros(tookNanos) / 1000.0)
                .encode());
    }

    private static @Nullable String traceId(Call call) {
        Matcher header =
                TRACEPARENT.matcher(Objects.toString(call.message().headers().get("traceparent"), ""));
        return header.lookingAt() ? header.group(1) : null;
    }
}
