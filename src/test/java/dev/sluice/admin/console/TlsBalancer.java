package dev.sluice.admin.console;

import dev.sluice.testing.Await;
import dev.sluice.testing.CertificateAuthority;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Loops;
import dev.sluice.testing.Ports;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.RequestOptions;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** One HTTPS address in front of several admin ports, which take its requests in turn. */
final class TlsBalancer implements AutoCloseable {

    private final int port = Ports.free();
    private final HttpClient client = Loops.VERTX.createHttpClient(
            new HttpClientOptions().setMaxPoolSize(100).setKeepAlive(false));
    private final AtomicInteger turn = new AtomicInteger();
    private final HttpServer server;
    private volatile List<Gateway> targets = List.of();
    private volatile String unavailable;

    TlsBalancer(CertificateAuthority.Identity identity) {
        server = Await.result(Loops.VERTX
                .createHttpServer(identity.serverOptions().setUseAlpn(false))
                .exceptionHandler(ignored -> {})
                .requestHandler(this::forward)
                .listen(port, "127.0.0.1"));
    }

    String origin() {
        return "https://127.0.0.1:" + port;
    }

    void sendTo(List<Gateway> replicas) {
        targets = replicas;
        unavailable = null;
    }

    /** Answers 503 for the paths that begin so, until the next {@link #sendTo}. */
    void refuse(String pathPrefix) {
        unavailable = pathPrefix;
    }

    @Override
    public void close() {
        Await.result(server.close());
        Await.result(client.close());
    }

    private void forward(HttpServerRequest request) {
        String refused = unavailable;
        if (refused != null && request.path().startsWith(refused)) {
            request.response().setStatusCode(503).end("<h1>Service Unavailable</h1>");
            return;
        }
        List<Gateway> replicas = targets;
        RequestOptions options = new RequestOptions()
                .setHost("127.0.0.1")
                .setPort(replicas.get(turn.getAndIncrement() % replicas.size()).adminPort())
                .setMethod(request.method())
                .setURI(request.uri())
                .setHeaders(MultiMap.caseInsensitiveMultiMap()
                        .addAll(request.headers())
                        .remove("Connection")
                        .add("X-Forwarded-Proto", "https"));
        request.body()
                .compose(body -> client.request(options)
                        .compose(outgoing -> outgoing.send(body)
                                .compose(answer -> answer.body().compose(bytes -> {
                                    request.response()
                                            .setStatusCode(answer.statusCode())
                                            .headers()
                                            .addAll(answer.headers())
                                            .remove("Connection");
                                    return request.response().end(bytes);
                                }))))
                .onFailure(failure -> request.connection().close());
    }
}
