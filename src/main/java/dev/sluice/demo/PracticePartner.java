package dev.sluice.demo;

import dev.sluice.call.Clock;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;

/** A payment gateway with a strict rate limit, and beside it a catalog with none. It runs on one event loop. */
final class PracticePartner {
    static final String HOST = "127.0.0.1";
    static final String KEY_HEADER = "Api-Key";

    // Two accounts, so that the ban which the direct burst earns does not fall on Sluice.
    static final String DIRECT_KEY = "direct";
    static final String SLUICE_KEY = "sluice";

    /** The payment with this key is taken, and its answer is lost. */
    static final String UNLUCKY_ORDER = "order-13";

    private final Vertx vertx;
    private final Map<String, Account> accounts = Map.of(DIRECT_KEY, new Account(), SLUICE_KEY, new Account());
    private long payments;

    PracticePartner(Vertx vertx) {
        this.vertx = vertx;
    }

    Future<HttpServer> listen(int port) {
        return vertx.createHttpServer()
                .connectionHandler(connection -> connection.exceptionHandler(ignored -> {}))
                .requestHandler(this::serve)
                .listen(port, HOST);
    }

    private void serve(HttpServerRequest request) {
        Account account = accounts.get(Objects.requireNonNullElse(request.getHeader(KEY_HEADER), ""));
        if (request.path().startsWith("/catalog/")) {
            answer(request, 200, JsonObject.of("name", "Practice product", "price", 12_000));
        } else if (account == null) {
            answer(request, 401, JsonObject.of("error", "UNKNOWN_KEY"));
        } else if (!account.admit(Clock.SYSTEM.millis())) {
            answer(request, 403, JsonObject.of("error", "IP_BLOCKED"));
        } else if (!request.method().equals(HttpMethod.POST)) {
            answer(request, 200, JsonObject.of("partner", "practice", "status", "ok"));
        } else if (UNLUCKY_ORDER.equals(request.getHeader("Idempotency-Key"))) {
            payments++;
            request.connection().close();
        } else {
            answer(request, 200, JsonObject.of("payment", ++payments, "status", "paid"));
        }
    }

    private void answer(HttpServerRequest request, int status, JsonObject body) {
        vertx.setTimer(
                ThreadLocalRandom.current().nextLong(5, 40),
                ignored -> request.response()
                        .setStatusCode(status)
                        .putHeader("Content-Type", "application/json")
                        .end(body.encode() + "\n"));
    }
}
