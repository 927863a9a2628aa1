package dev.sluice.telemetry.tracing;

import dev.sluice.telemetry.tracing.TracingSettings.OtlpProtocol;
import dev.sluice.transport.netty.EventLoops;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.opentelemetry.exporter.internal.otlp.traces.TraceRequestMarshaler;
import io.opentelemetry.sdk.common.CompletableResultCode;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.RequestOptions;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;

/**
 * Posts the SDK's own OTLP encoding with Vert.x's HTTP client. The SDK's senders would add a second HTTP stack to the
 * native binary. A batch that fails is dropped and counted, so a collector that is down costs no memory.
 */
final class OtlpExporter implements SpanExporter {
    private static final Logger LOG = Logger.getLogger(OtlpExporter.class);
    private static final int TIMEOUT_MILLIS = 5000;

    private final TracingSettings settings;
    private final boolean grpc;
    private final HttpClient http;
    private final Context context;
    private final Counter exported;
    private final Counter failed;
    private volatile boolean failing;

    OtlpExporter(Vertx vertx, TracingSettings settings, MeterRegistry registry) {
        this.settings = settings;
        this.grpc = settings.protocol() == OtlpProtocol.GRPC;
        this.context = EventLoops.newContext(vertx);
        this.http = vertx.createHttpClient(new HttpClientOptions()
                .setProtocolVersion(grpc ? HttpVersion.HTTP_2 : HttpVersion.HTTP_1_1)
                .setHttp2ClearTextUpgrade(false)
                .setUseAlpn(grpc)
                .setConnectTimeout(TIMEOUT_MILLIS));
        this.exported = spans(registry, "exported");
        this.failed = spans(registry, "failed");
    }

    /** Runs on the SDK's thread, so encoding takes no time from an event loop. */
    @Override
    public CompletableResultCode export(Collection<SpanData> spans) {
        Buffer body = encode(spans);
        int count = spans.size();
        CompletableResultCode result = new CompletableResultCode();
        context.runOnContext(ignored -> Future.succeededFuture(body)
                .compose(this::post)
                .onComplete(posted -> {
                    (posted.succeeded() ? exported : failed).increment(count);
                    if (posted.failed() && !failing) {
                        LOG.warnf(
                                "Traces are dropped until the collector takes them again: %s",
                                posted.cause().getMessage());
                    }
                    failing = posted.failed();
                    // A failure has been reported here, once. The SDK would log it again for every batch.
                    result.succeed();
                }));
        return result;
    }

    @Override
    public CompletableResultCode flush() {
        return CompletableResultCode.ofSuccess();
    }

    @Override
    public CompletableResultCode shutdown() {
        http.close();
        return CompletableResultCode.ofSuccess();
    }

    private Buffer encode(Collection<SpanData> spans) {
        TraceRequestMarshaler request = TraceRequestMarshaler.create(spans);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            if (settings.protocol() == OtlpProtocol.HTTP_JSON) {
                request.writeJsonTo(bytes);
            } else {
                request.writeBinaryTo(bytes);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        // gRPC puts a compression flag and the length before a message.
        Buffer body = grpc ? Buffer.buffer().appendByte((byte) 0).appendInt(bytes.size()) : Buffer.buffer();
        return body.appendBytes(bytes.toByteArray());
    }

    private Future<Void> post(Buffer body) {
        RequestOptions options = new RequestOptions()
                .setMethod(HttpMethod.POST)
                .setAbsoluteURI(settings.endpoint().toString())
                .setConnectTimeout(TIMEOUT_MILLIS);
        settings.headers().forEach(options::putHeader);
        options.putHeader(
                "Content-Type",
                switch (settings.protocol()) {
                    case GRPC -> "application/grpc";
                    case HTTP_PROTOBUF -> "application/x-protobuf";
                    case HTTP_JSON -> "application/json";
                });
        if (grpc) {
            options.putHeader("TE", "trailers");
        }
        return http.request(options).compose(request -> {
            request.connection().exceptionHandler(reportedByTheRequest -> {});
            return request.send(body)
                    .compose(response -> response.end().compose(ended -> check(response)))
                    .timeout(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
                    .onFailure(failure -> request.reset());
        });
    }

    private Future<Void> check(HttpClientResponse response) {
        if (response.statusCode() / 100 != 2) {
            return Future.failedFuture(
                    "it answered " + response.statusCode() + "; check the endpoint and OTEL_EXPORTER_OTLP_PROTOCOL");
        }
        String status = Optional.ofNullable(response.getHeader("grpc-status"))
                .orElseGet(() -> response.getTrailer("grpc-status"));
        return !grpc || "0".equals(status)
                ? Future.succeededFuture()
                : Future.failedFuture("it answered gRPC status " + status);
    }

    private static Counter spans(MeterRegistry registry, String result) {
        return Counter.builder("sluice.trace.spans")
                .description("Spans that were sent to the collector")
                .tag("result", result)
                .register(registry);
    }
}
