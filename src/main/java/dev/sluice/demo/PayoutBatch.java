package dev.sluice.demo;

import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** One caller's deferred payouts, whose keys begin with {@code name}. Both methods give each payout's status. */
record PayoutBatch(DemoClient sluice, String caller, String name, int size) {
    Future<List<Integer>> defer() {
        return postAll("respond-async");
    }

    /** A repeat of a deferred call sends nothing, and waits for the first one's result. */
    Future<List<Integer>> results() {
        return postAll("respond-async, wait=60");
    }

    private Future<List<Integer>> postAll(String preference) {
        return Future.all(IntStream.range(0, size)
                        .mapToObj(seller -> post(seller, preference))
                        .toList())
                .map(all -> all.list());
    }

    private Future<Integer> post(int seller, String preference) {
        Map<String, String> headers = new HashMap<>(DemoTraffic.as(caller));
        headers.put("Idempotency-Key", name + "-" + seller);
        headers.put("Prefer", preference);
        return sluice.post(
                "/" + DemoPolicy.PG + "/v1/payouts", headers, JsonObject.of("seller", seller, "amount", 250_000));
    }
}
