package dev.sluice.telemetry.calls;

import dev.sluice.core.Clock;
import dev.sluice.core.Priority;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.AttemptTrace;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallObserver;
import dev.sluice.pipeline.CallTrace;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a call once it has ended. It holds no path, header or body.
 *
 * @param route null if it was refused before it had one
 * @param endedAt by {@link Clock#millis}, as the times of its attempts are
 * @param endedEpochMillis the same moment, since 1970
 */
public record EndedCall(
        String id,
        @Nullable String upstream,
        @Nullable String route,
        @Nullable String caller,
        String method,
        Priority priority,
        int status,
        String outcome,
        @Nullable Refusal refusal,
        @Nullable String cacheResult,
        long endedAt,
        long endedEpochMillis,
        long tookNanos,
        long waitedMillis,
        List<AttemptTrace> attempts) {

    /** On the call's context. */
    public static EndedCall of(
            Clock clock,
            @Nullable String upstream,
            @Nullable String route,
            Call call,
            int status,
            @Nullable Refusal refusal,
            long tookNanos) {
        CallTrace trace = call.trace();
        return new EndedCall(
                call.id(),
                upstream,
                route,
                call.message().caller(),
                call.message().method().name(),
                call.priority(),
                status,
                outcome(call, status, refusal),
                refusal,
                trace.cacheResult(),
                clock.millis(),
                clock.epochMillis(),
                tookNanos,
                trace.waitedMillis(),
                trace.attempts());
    }

    /** One of {@code answered}, {@code not-sent}, {@code unknown} and {@code caller-left}. */
    public static String outcome(Call call, int status, @Nullable Refusal refusal) {
        if (refusal != null) {
            return refusal.outcome();
        }
        if (call.trace().hasInconclusiveAnswer()) {
            return "unknown";
        }
        return status == CallObserver.CALLER_LEFT && call.presence().gone() ? "caller-left" : "answered";
    }

    public Instant arrival() {
        return Instant.ofEpochMilli(endedEpochMillis).minusNanos(tookNanos);
    }

    /** The date and time of a {@link Clock#millis} reading during this call. */
    public Instant timeOf(long millis) {
        Instant time = Instant.ofEpochMilli(endedEpochMillis - (endedAt - millis));
        return time.isBefore(arrival()) ? arrival() : time;
    }

    public JsonObject toJson() {
        return new JsonObject()
                .put("call-id", id)
                .put("time", arrival().truncatedTo(ChronoUnit.MILLIS).toString())
                .put("upstream", upstream)
                .put("route", route)
                .put("caller", caller)
                .put("method", method)
                .put("priority", priority.name().toLowerCase(Locale.ROOT))
                .put("status", status)
                .put("outcome", outcome)
                .put("error", refusal == null ? null : refusal.problem().code())
                .put("detail", refusal == null ? null : refusal.detail())
                .put("limit", refusal == null ? null : refusal.limit())
                .put("retry-after-ms", refusal == null ? 0 : refusal.retryAfterMillis())
                .put("cache", cacheResult)
                .put("wait-ms", waitedMillis)
                .put("took-ms", TimeUnit.NANOSECONDS.toMicros(tookNanos) / 1000.0)
                .put(
                        "attempts",
                        new JsonArray(attempts.stream().map(this::toJson).toList()));
    }

    private JsonObject toJson(AttemptTrace attempt) {
        Refusal failure = attempt.failure();
        return new JsonObject()
                .put(
                        "after-ms",
                        Duration.between(arrival(), timeOf(attempt.beganAt())).toMillis())
                .put("took-ms", attempt.endedAt() - attempt.beganAt())
                .put("outcome", attempt.outcome())
                .put("status", failure == null ? attempt.status() : null)
                .put("error", failure == null ? null : failure.problem().code())
                .put("detail", failure == null ? null : failure.detail());
    }
}
