package dev.sluice.testing;

import dev.sluice.core.Clock;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A real HTTP server that records each call and answers by a script, which runs on an event loop. */
public final class Partner implements AutoCloseable {
    private final List<Seen> calls = new ArrayList<>();
    private final HttpServer server;
    private final int port = Ports.free();
    private volatile Consumer<Seen> script;

    /** A call as it arrived, {@code at} a time of {@link Clock#SYSTEM}, and the ways to answer it. */
    public record Seen(
            long at, String method, String target, MultiMap headers, Buffer body, HttpServerRequest request) {
        public String header(String name) {
            return headers.get(name);
        }

        public HttpServerResponse response() {
            return request.response();
        }

        public void reply(int status, String text) {
            response().setStatusCode(status).end(text);
        }

        public void after(long millis, Runnable answer) {
            Loops.VERTX.setTimer(Math.max(1, millis), ignored -> answer.run());
        }

        /** Closes the connection without another word. */
        public void drop() {
            request.connection().close();
        }
    }

    /** Answers every call with 200 and {@code ok}. */
    public Partner() {
        this(call -> call.reply(200, "ok"));
    }

    public Partner(Consumer<Seen> script) {
        this(new HttpServerOptions(), script);
    }

    public Partner(HttpServerOptions options, Consumer<Seen> script) {
        this.script = script;
        options.setHttp2ClearTextEnabled(false).setMaxInitialLineLength(65_536).setMaxHeaderSize(65_536);
        server = Await.result(Loops.VERTX
                .createHttpServer(options)
                .connectionHandler(connection -> connection.exceptionHandler(ignored -> {}))
                .requestHandler(this::receive)
                .listen(port, "127.0.0.1"));
    }

    /** The most of {@code calls} that arrived in any window of that length. */
    public static int busiest(List<Seen> calls, Duration window) {
        int most = 0;
        for (int first = 0, last = 0; last < calls.size(); last++) {
            while (calls.get(last).at() - calls.get(first).at() >= window.toMillis()) {
                first++;
            }
            most = Math.max(most, last - first + 1);
        }
        return most;
    }

    public int busiest(Duration window) {
        return busiest(calls(), window);
    }

    public void answer(Consumer<Seen> next) {
        script = next;
    }

    public synchronized List<Seen> calls() {
        return List.copyOf(calls);
    }

    /** The calls whose target begins with {@code prefix}. */
    public List<Seen> calls(String prefix) {
        return calls().stream().filter(call -> call.target().startsWith(prefix)).toList();
    }

    public synchronized Seen last() {
        return calls.get(calls.size() - 1);
    }

    public synchronized void forget() {
        calls.clear();
    }

    public int port() {
        return port;
    }

    public String url() {
        return "http://127.0.0.1:" + port;
    }

    @Override
    public void close() {
        Await.result(server.close());
    }

    private void receive(HttpServerRequest request) {
        request.body().onSuccess(body -> script.accept(record(request, body)));
    }

    private synchronized Seen record(HttpServerRequest request, Buffer body) {
        Seen seen = new Seen(
                Clock.SYSTEM.millis(), request.method().name(), request.uri(), request.headers(), body, request);
        calls.add(seen);
        return seen;
    }
}
