package dev.sluice.testing;

import dev.sluice.core.Clock;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.json.JsonObject;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One HTTP call to a loopback port. It is never sent twice, and never throws: a broken transfer has status 0. */
public final class Http {
    private static final Context CONTEXT = Loops.VERTX.getOrCreateContext();
    private static final HttpClient CLIENT = Loops.VERTX.createHttpClient(
            new HttpClientOptions().setMaxPoolSize(2000).setMaxHeaderSize(256 * 1024));

    private final RequestOptions options = new RequestOptions().setHost("127.0.0.1");
    private final Promise<Void> left = Promise.promise();
    private Buffer body;
    private Duration patience = Duration.ofSeconds(30);

    /** What came back, and how many milliseconds it took. */
    public record Reply(int status, MultiMap headers, Buffer body, long millis) {
        public String header(String name) {
            return headers.get(name);
        }

        public String text() {
            return body.toString();
        }

        public JsonObject json() {
            return body.toJsonObject();
        }

        /** {@code 200} for a partner's answer, {@code 429 rate-limited not-sent} for one of Sluice's. */
        public String verdict() {
            String error = header("Sluice-Error");
            return error == null ? "" + status : status + " " + error + " " + header("Sluice-Outcome");
        }
    }

    public Http(int port, String method, String target) {
        options.setPort(port).setMethod(HttpMethod.valueOf(method)).setURI(target);
    }

    /** Sends {@code count} calls at once, and waits for all. */
    public static List<Reply> times(int count, IntFunction<Http> request) {
        return all(IntStream.range(0, count).mapToObj(request).map(Http::start).toList());
    }

    public static List<Reply> all(List<Future<Reply>> calls) {
        return calls.stream().map(Await::result).toList();
    }

    /** How often each verdict was given. */
    public static Map<String, Long> tally(Collection<Reply> replies) {
        return replies.stream().collect(Collectors.groupingBy(Reply::verdict, TreeMap::new, Collectors.counting()));
    }

    public Http header(String name, String value) {
        options.addHeader(name, value);
        return this;
    }

    public Http body(String text) {
        return body(text.getBytes(StandardCharsets.UTF_8));
    }

    public Http body(byte[] bytes) {
        body = Buffer.buffer(bytes);
        return this;
    }

    public Http json(String text) {
        return header("Content-Type", "application/json").body(text);
    }

    /** Closes the connection after this long, as a caller that gives up does. */
    public Http leaveAfter(Duration time) {
        patience = time;
        return this;
    }

    /** Closes the connection of a call that has reached its server. */
    public void leave() {
        CONTEXT.runOnContext(ignored -> left.complete());
    }

    public Reply send() {
        return Await.result(start());
    }

    public Future<Reply> start() {
        Promise<Reply> reply = Promise.promise();
        long began = Clock.SYSTEM.millis();
        CONTEXT.runOnContext(ignored -> CLIENT.request(options)
                .compose(request -> exchange(request, began))
                .otherwise(broken -> new Reply(
                        0, MultiMap.caseInsensitiveMultiMap(), Buffer.buffer(), Clock.SYSTEM.millis() - began))
                .onComplete(reply));
        return reply.future();
    }

    private Future<Reply> exchange(HttpClientRequest request, long began) {
        long timer = Loops.VERTX.setTimer(patience.toMillis(), ignored -> request.reset());
        left.future().onSuccess(ignored -> request.reset());
        request.exceptionHandler(ignored -> {}).connection().exceptionHandler(ignored -> {});
        return (body == null ? request.send() : request.send(body))
                .compose(response -> response.body()
                        .map(bytes -> new Reply(
                                response.statusCode(), response.headers(), bytes, Clock.SYSTEM.millis() - began)))
                .onComplete(ignored -> Loops.VERTX.cancelTimer(timer));
    }
}
