package dev.sluice.demo;

import dev.sluice.core.Clock;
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

    // Two accounts, so that the ban for the direct burst does not apply to the calls through Sluice.
    static final String DIRECT_KEY = "direct";
    static final String SLUICE_KEY = "sluice";

    /** The payment with this key is taken, its answer is lost, and a look-up finds it. */
    static final String FOUND_ORDER = "order-lost";

    /** The answer to this one is lost too, and a look-up cannot tell. */
    static final String LOST_ANSWER_ORDER = "order-13";

    private final Vertx vertx;
    private final Map<String, PracticeAccount> accounts =
            Map.of(DIRECT_KEY, new PracticeAccount(), SLUICE_KEY, new PracticeAccount());
    private long payments;
    private int foundOrderCharges;
    private int payouts;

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
        PracticeAccount account = accounts.get(Objects.requireNonNullElse(request.getHeader(KEY_HEADER), ""));
        if (request.path().startsWith("/catalog/")) {
            answer(request, 200, JsonObject.of("name", "Practice product", "price", 12_000));
        } else if (account == null) {
            answer(request, 401, JsonObject.of("error", "UNKNOWN_KEY"));
        } else if (!account.admit(Clock.SYSTEM.millis())) {
            answer(request, 403, JsonObject.of("error", "IP_BLOCKED"));
        } else if (request.path().startsWith("/v1/orders/")) {
            answer(
                    request,
                    200,
                    JsonObject.of(
                            "status",
                            request.path().endsWith("/" + FOUND_ORDER) && foundOrderCharges > 0 ? "paid" : "pending"));
        } else if (FOUND_ORDER.equals(request.getHeader("Idempotency-Key"))) {
            foundOrderCharges++;
            request.connection().close();
        } else if (!request.method().equals(HttpMethod.POST)) {
            answer(request, 200, JsonObject.of("partner", "practice", "status", "ok"));
        } else if (request.path().equals("/v1/payouts")) {
            payouts++;
            answer(request, 200, JsonObject.of("status", "paid out"));
        } else if (LOST_ANSWER_ORDER.equals(request.getHeader("Idempotency-Key"))) {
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

    int foundOrderCharges() {
        return foundOrderCharges;
    }

    int payouts() {
        return payouts;
    }
}
