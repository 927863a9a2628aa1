package dev.sluice.telemetry.tracing;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.JsonView;
import dev.sluice.testing.Loops;
import dev.sluice.testing.Partner;
import dev.sluice.testing.Ports;
import io.opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest;
import io.opentelemetry.proto.trace.v1.Span;
import io.opentelemetry.proto.trace.v1.Status;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpVersion;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Exports to a receiver that decodes the requests with OpenTelemetry's own protobuf classes. */
class TracingIT {
    private static final String TRACE = "0af7651916cd43dd8448eb211c80319c";
    private static final String TRACEPARENT = "00-" + TRACE + "-b7ad6b7169203331-01";

    private final List<Span> spans = new CopyOnWriteArrayList<>();
    private final AtomicInteger calls = new AtomicInteger();
    private final int port = Ports.free();

    @AutoClose
    private final Partner partner = new Partner(call -> call.reply(calls.incrementAndGet() == 1 ? 503 : 200, "ok"));

    @AutoClose
    private final Gateway gateway = new Gateway("""
            upstreams:
              pg:
                url: %s
                routes:
                  - {name: cards, match: "GET /cards/{number}"}
            """.formatted(partner.url()))
            .env("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:" + port)
            .env("OTEL_EXPORTER_OTLP_HEADERS", "Api-Key=a%20b");

    @ParameterizedTest
    @ValueSource(strings = {"http/protobuf", "grpc"})
    void aRetriedCallJoinsTheCallersTraceWithoutItsPath(String protocol) {
        HttpServer receiver = Await.result(Loops.VERTX
                .createHttpServer()
                .requestHandler(request -> request.body().onSuccess(body -> receive(request, body)))
                .listen(port, "127.0.0.1"));
        try {
            gateway.env("OTEL_EXPORTER_OTLP_PROTOCOL", protocol).start();
            gateway.request("GET", "/pg/cards/not-sampled")
                    .header("traceparent", TRACEPARENT.replaceFirst("01$", "00"))
                    .send();
            calls.set(0);
            Http.Reply reply = gateway.request("GET", "/pg/cards/4242-secret?pin=9-secret")
                    .header("traceparent", TRACEPARENT)
                    .send();
            Await.until("the spans are confirmed", () -> gateway.metric("sluice_trace_spans_total", "exported") == 4);

            assertThat(partner.last().header("traceparent")).isEqualTo(TRACEPARENT);
            assertThat(spans).extracting(Span::getName).containsExactly("wait", "attempt", "attempt", "pg cards");
            Span call = spans.get(3);
            assertThat(HexFormat.of().formatHex(call.getTraceId().toByteArray()))
                    .isEqualTo(TRACE);
            assertThat(HexFormat.of().formatHex(call.getParentSpanId().toByteArray()))
                    .isEqualTo("b7ad6b7169203331");
            assertThat(spans.subList(0, 3)).allSatisfy(child -> {
                assertThat(child.getParentSpanId()).isEqualTo(call.getSpanId());
                assertThat(List.of(
                                call.getStartTimeUnixNano(),
                                child.getStartTimeUnixNano(),
                                child.getEndTimeUnixNano(),
                                call.getEndTimeUnixNano()))
                        .isSorted();
            });
            assertThat(spans.get(1).getStatus().getCode()).isEqualTo(Status.StatusCode.STATUS_CODE_ERROR);
            assertThat(spans.toString())
                    .contains(reply.header("Sluice-Call-Id"))
                    .doesNotContain("secret");

            gateway.get("/nowhere");
            gateway.stop();
            assertThat(spans).extracting(Span::getName).endsWith("unrouted");
        } finally {
            Await.result(receiver.close());
        }
    }

    @Test
    void jsonHasOtlpsNamesAndHexadecimalIds() {
        try (Partner receiver = new Partner(export -> export.reply(200, "{}"))) {
            gateway.env("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url())
                    .env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")
                    .start();
            gateway.request("GET", "/pg/cards/4242-secret")
                    .header("traceparent", TRACEPARENT)
                    .send();
            Await.until("the spans are confirmed", () -> gateway.metric("sluice_trace_spans_total", "exported") == 4);

            assertThat(receiver.calls()).allSatisfy(export -> {
                assertThat(export.target()).isEqualTo("/v1/traces");
                assertThat(export.header("Content-Type")).isEqualTo("application/json");
                assertThat(export.header("Api-Key")).isEqualTo("a b");
                assertThat(export.body().toString()).doesNotContain("secret");
            });
            List<JsonView> exported = receiver.calls().stream()
                    .flatMap(export -> new JsonView(export.body().toJsonObject()).at("resourceSpans").items().stream())
                    .flatMap(resource -> resource.at("scopeSpans").items().stream())
                    .flatMap(scope -> scope.at("spans").items().stream())
                    .toList();
            assertThat(exported)
                    .extracting(span -> span.at("name").text())
                    .containsExactly("wait", "attempt", "attempt", "pg cards");
            assertThat(exported).extracting(span -> span.at("traceId").text()).containsOnly(TRACE);
            assertThat(exported.get(3).at("parentSpanId").text()).isEqualTo("b7ad6b7169203331");
        }
    }

    @Test
    void aCollectorThatIsDownCostsOnlyItsSpans() {
        gateway.start();
        assertThat(gateway.get("/pg/cards/1").status()).isEqualTo(200);
        Await.until("the spans are counted as failed", () -> gateway.metric("sluice_trace_spans_total", "failed") == 4);
        Await.untilPasses(() -> assertThat(gateway.log()).containsOnlyOnce("Traces are dropped"));
    }

    private void receive(HttpServerRequest request, Buffer body) {
        boolean grpc = request.version() == HttpVersion.HTTP_2;
        assertThat(request.path())
                .isEqualTo(grpc ? "/opentelemetry.proto.collector.trace.v1.TraceService/Export" : "/v1/traces");
        assertThat(request.getHeader("Api-Key")).isEqualTo("a b");
        try {
            ExportTraceServiceRequest.parseFrom(grpc ? body.getBytes(5, 5 + body.getInt(1)) : body.getBytes())
                    .getResourceSpansList()
                    .forEach(resource ->
                            resource.getScopeSpansList().forEach(scope -> spans.addAll(scope.getSpansList())));
        } catch (InvalidProtocolBufferException e) {
            throw new AssertionError(e);
        }
        request.response().setChunked(true).putTrailer("grpc-status", "0").end(Buffer.buffer(new byte[grpc ? 5 : 0]));
    }
}
