package dev.sluice.headroom.probe;

import dev.sluice.core.Clock;
import dev.sluice.policy.model.HeadroomSettings;
import dev.sluice.policy.syntax.HostAndPort;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.json.DecodeException;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads queries a second from an instant query. Several series are added up. */
public final class PrometheusProbe implements LoadProbe {
    private static final String API = "/api/v1/query";
    private static final int TIMEOUT_MILLIS = 3000;
    private static final int MAX_BYTES = 1 << 20;

    private final Clock clock;
    private final LongSupplier misses;
    private final HttpClient client;
    private final RequestOptions request;
    private final OwnLoadInQuery ownLoad;

    public PrometheusProbe(Vertx vertx, Clock clock, HeadroomSettings.Prometheus source, LongSupplier misses) {
        this.clock = clock;
        this.misses = misses;
        this.client =
                vertx.createHttpClient(new HttpClientOptions().setMaxPoolSize(1).setConnectTimeout(TIMEOUT_MILLIS));
        this.request = request(source);
        this.ownLoad = new OwnLoadInQuery(source.query());
    }

    @Override
    public long periodMillis() {
        return 1000;
    }

    @Override
    public Future<@Nullable Reading> read() {
        long now = clock.millis();
        ownLoad.count(now, misses.getAsLong());
        return client.request(request)
                .compose(sent -> sent.exceptionHandler(ignored -> {})
                        .send()
                        .compose(response -> body(response).map(body -> value(response.statusCode(), body)))
                        .timeout(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
                        .onFailure(ignored -> sent.reset()))
                .<@Nullable Reading>map(total -> ownLoad.reading(now, total))
                .recover(cause -> Future.failedFuture(
                        cause instanceof Failure
                                ? cause
                                : new Failure(
                                        cause instanceof TimeoutException
                                                ? "Prometheus did not answer in time."
                                                : "Prometheus cannot be reached.")));
    }

    @Override
    public void close() {
        client.close();
    }

    /** The URL is the server's or its query API's. Its user and password become basic authentication. */
    private static RequestOptions request(HeadroomSettings.Prometheus source) {
        URI url = URI.create(source.url().reveal());
        boolean tls = url.getScheme().equals("https");
        String path = url.getRawPath().replaceFirst("(" + API + ")?/*$", "") + API;
        String query = "query=" + URLEncoder.encode(source.query(), StandardCharsets.UTF_8);
        RequestOptions request = new RequestOptions()
                .setSsl(tls)
                .setHost(HostAndPort.of(url).host())
                .setPort(HostAndPort.of(url).port())
                .setURI(path + "?" + query + (url.getRawQuery() == null ? "" : "&" + url.getRawQuery()))
                .setConnectTimeout(TIMEOUT_MILLIS);
        if (url.getUserInfo() != null) {
            request.putHeader(
                    "Authorization",
                    "Basic "
                            + Base64.getEncoder()
                                    .encodeToString(url.getUserInfo().getBytes(StandardCharsets.UTF_8)));
        }
        return request;
    }

    private static Future<Buffer> body(HttpClientResponse response) {
        Promise<Buffer> whole = Promise.promise();
        Buffer held = Buffer.buffer();
        response.exceptionHandler(whole::tryFail)
                .endHandler(ignored -> whole.tryComplete(held))
                .handler(piece -> {
                    if (held.length() + piece.length() > MAX_BYTES) {
                        whole.tryFail(new Failure("Prometheus's answer is over 1 MiB. Wrap the query in sum()."));
                    } else {
                        held.appendBuffer(piece);
                    }
                });
        return whole.future();
    }

    private static double value(int status, Buffer body) {
        if (status != 200) {
            throw new Failure(
                    "Prometheus answered " + status + (status == 400 || status == 422 ? ". Check the query." : "."));
        }
        List<Double> values;
        try {
            values = values(new JsonObject(body).getJsonObject("data", new JsonObject()));
        } catch (DecodeException | ClassCastException | IndexOutOfBoundsException | NumberFormatException e) {
            throw new Failure("The answer is not that of Prometheus's query API, or its value is not finite.");
        }
        if (values.isEmpty()) {
            throw new Failure("The query gives no series.");
        }
        if (values.stream().anyMatch(value -> !Double.isFinite(value) || value < 0)) {
            throw new Failure("The query gives NaN or a negative number.");
        }
        return values.stream().mapToDouble(Double::doubleValue).sum();
    }

    private static List<Double> values(JsonObject data) {
        JsonArray result = data.getJsonArray("result", new JsonArray());
        Stream<JsonArray> samples =
                switch (data.getString("resultType", "")) {
                    case "scalar" -> Stream.of(result);
                    case "vector" ->
                        result.stream().map(series -> ((JsonObject) series).getJsonArray("value", new JsonArray()));
                    default -> throw new Failure("The query must give a number or an instant vector, as rate() does.");
                };
        return samples.map(sample -> Double.valueOf(sample.getString(1))).toList();
    }
}
