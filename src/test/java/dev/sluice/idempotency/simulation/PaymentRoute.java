package dev.sluice.idempotency.simulation;

import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.parse.PolicyReader;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The keyed routes of the simulated upstream. */
enum PaymentRoute {
    PLAIN("on"),
    ASKED("{reconcile: " + PaymentRoute.ASK + "}"),
    CANCELLED("{reconcile: {cancel: 'POST /cancel/{key}', cancelled: 200}}"),
    DEDUPED("{partner-dedupes: 10s}"),
    DEDUPED_AND_ASKED("{partner-dedupes: 10s, reconcile: " + PaymentRoute.ASK + "}");

    static final List<PaymentRoute> ALL = List.of(values());
    static final String UPSTREAM = "pg";
    static final long TIMEOUT_MILLIS = 2000;
    static final long MAX_WAIT_MILLIS = 3000;
    static final long DEDUPES_MILLIS = 10_000;
    static final long NOT_EXECUTED_AFTER_MILLIS = 6000;
    private static final String ASK = "{ask: 'GET /orders/{key}', executed: {status: 200, json: {/status: DONE}},"
            + " not-executed: {status: 404, json: {/code: NOT_FOUND}}, not-executed-after: 6s}";

    private final String idempotency;

    PaymentRoute(String idempotency) {
        this.idempotency = idempotency;
    }

    /** The upstream with every route, after an edit of its policy's text. */
    static Upstream upstream(UnaryOperator<String> edit) {
        String routes = Stream.of(values())
                .map(route -> "      - {match: POST " + route.path() + ", deferred: {within: 20s}, idempotency: "
                        + route.idempotency + "}\n")
                .collect(Collectors.joining());
        String policy = "upstreams:\n  pg:\n    url: http://pg.test\n    timeout: 2s\n    routes:\n" + routes;
        return PolicyReader.parse(edit.apply(policy)).upstreams().get(UPSTREAM);
    }

    Route in(Upstream upstream) {
        return upstream.routes().get(ALL.indexOf(this));
    }

    String path() {
        return "/" + name().toLowerCase(Locale.ROOT);
    }

    boolean dedupes() {
        return this == DEDUPED || this == DEDUPED_AND_ASKED;
    }
}
