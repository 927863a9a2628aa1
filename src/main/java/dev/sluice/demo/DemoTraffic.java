package dev.sluice.demo;

import dev.sluice.core.Loop;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;

/** Four services at work, so that the console has something to show. They leave half of each minute unused. */
final class DemoTraffic {
    static final Duration LENGTH = Duration.ofHours(1);

    private static final long TICK_MILLIS = 100;
    private static final int REPORT_CALLS = 110;
    private static final int PAYOUTS = 100;

    private final DemoClient sluice;
    private final Loop loop;
    private final SplittableRandom random = new SplittableRandom();
    private volatile boolean stopped;
    private int orders;

    DemoTraffic(DemoClient sluice, Loop loop) {
        this.sluice = sluice;
        this.loop = loop;
    }

    static Map<String, String> as(String caller) {
        return Map.of("Sluice-Token", "demo-" + caller);
    }

    void start() {
        loop.execute(() -> tick(0));
    }

    void stop() {
        stopped = true;
    }

    private void tick(long millis) {
        if (stopped || millis >= LENGTH.toMillis()) {
            return;
        }
        browse(millis);
        if (random.nextInt(10) < 3) {
            pay("order-" + ++orders);
        }
        if (millis % 20_000 == 10_000) {
            report();
        }
        if (millis % 120_000 == 3000) {
            new PayoutBatch(sluice, "settlement", "payout-" + millis / 120_000, PAYOUTS).defer();
        }
        loop.schedule(TICK_MILLIS, () -> tick(millis + TICK_MILLIS));
    }

    /** The storefront reads a few products often and many seldom, at a rate that slowly rises and falls. */
    private void browse(long millis) {
        for (long i = Math.round(3 + 2 * Math.sin(millis / 7000.0)); i > 0; i--) {
            int product = (int) (Math.pow(random.nextDouble(), 4) * 150);
            sluice.get("/" + DemoPolicy.CATALOG + "/products/" + product, as("storefront"));
        }
    }

    /** Now and then a customer clicks twice. */
    private void pay(String order) {
        Map<String, String> headers = new HashMap<>(as("checkout"));
        headers.put("Idempotency-Key", order);
        for (int clicks = random.nextInt(8) == 0 ? 2 : 1; clicks > 0; clicks--) {
            sluice.post("/" + DemoPolicy.PG + "/v1/payments", headers, JsonObject.of("order", order, "amount", 12_000));
        }
    }

    /** A batch job asks for more at once than the limit gives it within its max-wait. */
    private void report() {
        for (int i = 0; i < REPORT_CALLS; i++) {
            sluice.get("/" + DemoPolicy.PG + "/v1/reports/" + i, as("reports"));
        }
    }
}
