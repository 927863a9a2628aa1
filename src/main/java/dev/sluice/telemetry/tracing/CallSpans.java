package dev.sluice.telemetry.tracing;

import dev.sluice.core.Refusal;
import dev.sluice.pipeline.AttemptTrace;
import dev.sluice.telemetry.calls.EndedCall;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.propagation.TextMapGetter;
import io.vertx.core.MultiMap;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Makes the spans of a call that has ended: one for the call, and children for its wait and each attempt. */
final class CallSpans implements TextMapGetter<MultiMap> {
    private static final Set<String> KNOWN_METHODS =
            Set.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE");

    private final Tracer tracer;

    CallSpans(Tracer tracer) {
        this.tracer = tracer;
    }

    /** {@code headers} are the caller's. They are only read, so its {@code traceparent} reaches the partner as it is. */
    void record(EndedCall call, MultiMap headers) {
        Context caller = W3CTraceContextPropagator.getInstance().extract(Context.root(), headers, this);
        String name = call.route() == null ? "unrouted" : call.upstream() + " " + call.route();
        Span span = start(name, SpanKind.SERVER, caller, call.arrival());
        if (!span.isRecording()) {
            return;
        }
        span.setAttribute("http.request.method", KNOWN_METHODS.contains(call.method()) ? call.method() : "_OTHER")
                .setAttribute("sluice.call_id", call.id());
        describe(span, call.outcome(), call.status(), call.refusal());
        setIfPresent(span, "sluice.upstream", call.upstream());
        setIfPresent(span, "sluice.route", call.route());
        setIfPresent(span, "sluice.caller", call.caller());
        setIfPresent(span, "sluice.cache", call.cacheResult());
        if (call.route() != null) {
            recordChildren(call, caller.with(span));
        }
        span.end(call.timeOf(call.endedAt()));
    }

    @Override
    public Iterable<String> keys(MultiMap headers) {
        return headers.names();
    }

    @Override
    public @Nullable String get(@Nullable MultiMap headers, String name) {
        return headers == null ? null : headers.get(name);
    }

    // Waits before a retry show as the gaps between attempts, and count in the wait's attribute.
    private void recordChildren(EndedCall call, Context parent) {
        List<AttemptTrace> attempts = call.attempts();
        long waitEnd = attempts.isEmpty() ? call.endedAt() : attempts.get(0).beganAt();
        start("wait", SpanKind.INTERNAL, parent, call.timeOf(waitEnd - call.waitedMillis()))
                .setAttribute("sluice.wait_ms", call.waitedMillis())
                .end(call.timeOf(waitEnd));
        for (int i = 0; i < attempts.size(); i++) {
            AttemptTrace attempt = attempts.get(i);
            Span span = start("attempt", SpanKind.CLIENT, parent, call.timeOf(attempt.beganAt()))
                    .setAttribute("http.request.resend_count", i);
            describe(span, attempt.outcome(), attempt.status(), attempt.failure());
            span.end(call.timeOf(attempt.endedAt()));
        }
    }

    private Span start(String name, SpanKind kind, Context parent, Instant at) {
        return tracer.spanBuilder(name)
                .setSpanKind(kind)
                .setParent(parent)
                .setStartTimestamp(at)
                .startSpan();
    }

    private static void describe(Span span, String outcome, int status, @Nullable Refusal refusal) {
        span.setAttribute("sluice.outcome", outcome);
        if (status > 0) {
            span.setAttribute("http.response.status_code", status);
        }
        if (refusal != null) {
            span.setAttribute("error.type", refusal.problem().code()).setStatus(StatusCode.ERROR, refusal.detail());
        } else if (status >= 500) {
            span.setAttribute("error.type", Integer.toString(status)).setStatus(StatusCode.ERROR);
        }
    }

    private static void setIfPresent(Span span, String name, @Nullable String value) {
        if (value != null) {
            span.setAttribute(name, value);
        }
    }
}
