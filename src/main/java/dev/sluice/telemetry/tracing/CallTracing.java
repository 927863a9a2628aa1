package dev.sluice.telemetry.tracing;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.Clock;
import dev.sluice.core.Drainable;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallObserver;
import dev.sluice.telemetry.calls.EndedCall;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.config.Config;
import org.jspecify.annotations.Nullable;

/** Traces every call if an OTLP endpoint is set. Without one, a call costs it a null check. */
@Singleton
final class CallTracing implements CallObserver, Drainable {
    private final Clock clock;
    private final @Nullable TracingSdk sdk;

    CallTracing(Config config, Clock clock, Fleet fleet, Vertx vertx, MeterRegistry registry) {
        this.clock = clock;
        this.sdk = TracingSettings.read(config)
                .map(settings -> new TracingSdk(settings, fleet.replicaId(), vertx, registry))
                .orElse(null);
    }

    @Override
    public void ended(String upstream, String route, Call call, int status, @Nullable Refusal refusal, long tookNanos) {
        if (sdk != null) {
            sdk.record(
                    EndedCall.of(clock, upstream, route, call, status, refusal, tookNanos),
                    call.message().headers());
        }
    }

    @Override
    public void refusedUnrouted(@Nullable String upstream, Call call, Refusal refusal, long tookNanos) {
        if (sdk != null) {
            sdk.record(
                    EndedCall.of(clock, upstream, null, call, refusal.problem().status(), refusal, tookNanos),
                    call.message().headers());
        }
    }

    @Override
    public Future<Void> drain() {
        return sdk == null ? Future.succeededFuture() : sdk.flush();
    }
}
