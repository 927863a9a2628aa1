package dev.sluice.demo;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.json.JsonObject;
import java.util.Map;

/** Makes the demo's calls to one address. Each gives the answer's status, or 0 if there was none. */
final class DemoClient {
    private final HttpClient http;
    private final String base;

    DemoClient(Vertx vertx, String base) {
        this.http = vertx.createHttpClient(
                new HttpClientOptions().setMaxPoolSize(400).setMaxWaitQueueSize(400));
        this.base = base;
    }

    Future<Integer> get(String path, Map<String, String> headers) {
        return send(HttpMethod.GET, path, headers, "");
    }

    Future<Integer> post(String path, Map<String, String> headers, JsonObject body) {
        return send(HttpMethod.POST, path, headers, body.encode());
    }

    private Future<Integer> send(HttpMethod method, String path, Map<String, String> headers, String body) {
        RequestOptions options = new RequestOptions().setMethod(method).setAbsoluteURI(base + path);
        headers.forEach(options::putHeader);
        return http.request(options)
                .compose(request ->
                        request.send(body).compose(response -> response.body().map(response.statusCode())))
                .otherwise(0);
    }
}
