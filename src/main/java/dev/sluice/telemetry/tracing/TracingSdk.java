package dev.sluice.telemetry.tracing;

import dev.sluice.core.BundledFiles;
import dev.sluice.telemetry.calls.EndedCall;
import io.micrometer.core.instrument.MeterRegistry;
import io.opentelemetry.sdk.resources.Resource;
import io.opentelemetry.sdk.resources.ResourceBuilder;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.BatchSpanProcessor;
import io.opentelemetry.sdk.trace.samplers.Sampler;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The OpenTelemetry SDK, set up. It is a class of its own so that none of the SDK is loaded while tracing is off. */
final class TracingSdk {
    private static final int MAX_QUEUED_SPANS = 16_384;
    private static final Duration EXPORT_INTERVAL = Duration.ofSeconds(1);
    private static final long LAST_EXPORT_SECONDS = 2;

    private final SdkTracerProvider provider;
    private final CallSpans spans;

    TracingSdk(TracingSettings settings, String replica, Vertx vertx, MeterRegistry registry) {
        ResourceBuilder resource = Resource.getDefault().toBuilder()
                .put("service.name", "sluice")
                .put("service.instance.id", replica)
                .put("service.version", BundledFiles.text("/sluice-version.txt").strip());
        settings.resource().forEach(resource::put);
        Sampler sampler = Sampler.traceIdRatioBased(settings.ratio());
        provider = SdkTracerProvider.builder()
                .setResource(resource.build())
                .setSampler(settings.parentBased() ? Sampler.parentBased(sampler) : sampler)
                .addSpanProcessor(BatchSpanProcessor.builder(new OtlpExporter(vertx, settings, registry))
                        .setMaxQueueSize(MAX_QUEUED_SPANS)
                        .setScheduleDelay(EXPORT_INTERVAL)
                        .build())
                .build();
        spans = new CallSpans(provider.get("dev.sluice"));
    }

    void record(EndedCall call, MultiMap headers) {
        spans.record(call, headers);
    }

    /** Sends the spans that wait. A collector that does not answer delays the exit only briefly. */
    Future<Void> flush() {
        Promise<Void> done = Promise.promise();
        provider.forceFlush().whenComplete(done::tryComplete);
        return done.future().timeout(LAST_EXPORT_SECONDS, TimeUnit.SECONDS).otherwiseEmpty();
    }
}
