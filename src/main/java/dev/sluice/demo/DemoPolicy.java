package dev.sluice.demo;

import dev.sluice.policy.PolicyWatcher;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;

/** The demo's policy, in a real file, so that it can be read and changed while the demo runs. */
public final class DemoPolicy {
    static final String PG = "demo-pg";
    static final String CATALOG = "demo-catalog";
    static final int PAYOUTS_PER_SECOND = 5;

    private static final String TEXT = """
            # The demo's policy. Change it, and Sluice follows within two seconds.
            callers:
              you: {token: demo-you}
              checkout: {token: demo-checkout}
              reports: {token: demo-reports}
              storefront: {token: demo-storefront}
              settlement: {token: demo-settlement}

            upstreams:
              demo-pg:
                url: %1$s
                headers:
                  Api-Key: sluice
                limits: [50/s, 1000/min]
                max-wait: 30s
                margin: 2s
                pause-on:
                  - {status: 403, body: IP_BLOCKED, for: 30min}
                routes:
                  - name: payments
                    match: POST /v1/payments
                    priority: high
                    idempotency:
                      required: true
                      keep: 1h
                      reconcile:
                        ask: GET /v1/orders/{key}
                        executed: {status: 200, json: {/status: paid}}
                        replay: true
                  - name: payouts
                    match: POST /v1/payouts
                    limits: [%2$s/s]
                    idempotency: {required: true, keep: 1h}
                    deferred: {within: 1h}
                  - name: reports
                    match: GET /v1/reports/{id}
                    priority: low
                    max-wait: 1500ms
                  - name: cards
                    match: GET /v1/cards/{bin}

              demo-catalog:
                url: %1$s/catalog
                headroom: {capacity: 50/s, load: 30/s}
                routes:
                  - name: products
                    match: GET /products/{id}
                    cache: {ttl: 20s, stale-while-revalidate: 10s, tags: [products]}
            """;

    private DemoPolicy() {}

    /** Writes the file, with a free port for the partner, and makes it the policy that Quarkus will start with. */
    public static void install() throws IOException {
        Path file = Files.createTempFile("sluice-demo-", ".yaml");
        file.toFile().deleteOnExit();
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String partner = "http://" + PracticePartner.HOST + ":" + free.getLocalPort();
            Files.writeString(file, TEXT.formatted(partner, PAYOUTS_PER_SECOND));
        }
        System.setProperty(PolicyWatcher.SETTING, file.toString());
    }
}
