package dev.sluice.redis.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http.Reply;
import dev.sluice.testing.Loops;
import dev.sluice.testing.Partner;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kills the primary under load, behind Sentinel and in a Cluster, each with a password and TLS. */
class FailoverIT {
    private static final int LIMIT = 40;

    private final AtomicInteger ticks = new AtomicInteger();
    private final Map<String, Set<String>> answers = new ConcurrentHashMap<>();
    private long load = -1;

    @TempDir
    private Path folder;

    @AutoClose
    private final Partner partner =
            new Partner(call -> call.reply(200, UUID.randomUUID().toString()));

    private final List<Gateway> gateways = Stream.generate(() -> new Gateway("""
            upstreams:
              pg:
                url: %1$s
                max-wait: 0
                routes:
                  - match: GET /limited
                    limits: [%2$d/s, {rate: 9000/min, per: "query:n"}]
                  - {match: POST /payments, idempotency: on}
                  - {match: POST /locked, one-at-a-time: lock}
                  - {match: GET /cached, cache: {ttl: 1s, tags: [all]}}
              other:
                url: %1$s
                routes:
                  - {match: POST /payments, idempotency: on, limits: [1000/s]}
            """.formatted(partner.url(), LIMIT)))
            .limit(2)
            .toList();

    @AfterEach
    void stop() {
        Loops.VERTX.cancelTimer(load);
        gateways.forEach(Gateway::close);
    }

    @ParameterizedTest
    @ValueSource(strings = {"sentinel", "cluster"})
    void limitsAndPaymentsHoldThroughAFailover(String topology) throws IOException {
        try (RedisDeployment redis =
                topology.equals("cluster") ? RedisDeployment.cluster(folder) : RedisDeployment.sentinel(folder)) {
            Gateway.startAll(gateways.stream().map(redis::connect).toArray(Gateway[]::new));
            load = Loops.VERTX.setPeriodic(10, ignored -> tick());
            awaitTraffic();
            String errors = redis.errors();

            redis.killPrimaryOf("pg");

            Await.until(
                    "the replicas fall back on their shares",
                    () -> gateways.stream().allMatch(gateway -> gateway.log().contains("falls back on its share")));
            Await.until(
                    "the replicas follow the new primary",
                    () -> gateways.stream()
                            .allMatch(gateway ->
                                    gateway.metric("sluice_redis_transitions_total", "redis=\"state\"", "to=\"moved\"")
                                                    > 0
                                            && gateway.metric("sluice_on_share") == 0));
            awaitTraffic();
            Loops.VERTX.cancelTimer(load);

            // A replica can also start while one of the servers that it was told of is dead.
            redis.killASentinel();
            gateways.get(0).stop();
            gateways.get(0).start();
            for (String key : List.copyOf(answers.keySet())) {
                Await.until(
                        key + " is replayed",
                        () -> Await.result(pay(gateways.get(0), key)).status() == 200);
            }
            assertThat(answers.values()).as("one answer to a key").allMatch(texts -> texts.size() == 1);
            assertThat(partner.calls("/payments?pg"))
                    .extracting(call -> call.header("Idempotency-Key"))
                    .doesNotHaveDuplicates();
            assertThat(Partner.busiest(partner.calls("/limited"), Duration.ofSeconds(1)))
                    .isBetween(LIMIT / 2, LIMIT);
            assertThat(errors + redis.errors()).contains("# Errorstats").doesNotContain("CROSSSLOT", "errorstat_ERR");
            for (Gateway gateway : gateways) {
                assertThat(gateway.status()
                                .getJsonObject("redis")
                                .getJsonObject("state")
                                .getString("topology"))
                        .isEqualTo(topology);
                assertThat(gateway.log()).contains("has moved to").doesNotContain("CROSSSLOT", "practice-password");
            }
        }
    }

    /** Offers 100 limited calls a second, and 25 payments, each of them again a little later at the other replica. */
    private void tick() {
        int tick = ticks.incrementAndGet();
        gateways.get(tick % 2).request("GET", "/pg/limited?n=" + tick % 3).start();
        if (tick % 4 == 0) {
            pay(gateways.get(0), "key" + tick);
            pay(gateways.get(1), "key" + (tick - 200));
        }
    }

    private Future<Reply> pay(Gateway gateway, String key) {
        return gateway.request("POST", "/pg/payments?pg")
                .header("Idempotency-Key", key)
                .start()
                .andThen(reply -> {
                    if (reply.result().status() == 200) {
                        answers.computeIfAbsent(key, ignored -> ConcurrentHashMap.newKeySet())
                                .add(reply.result().text());
                    }
                });
    }

    /** Until every feature that uses Redis works. */
    private void awaitTraffic() {
        int limited = partner.calls("/limited").size();
        int paid = answers.size();
        Await.until(
                "limited calls and payments flow",
                () -> partner.calls("/limited").size() > limited + 2 * LIMIT && answers.size() > paid + 50);
        for (Gateway gateway : gateways) {
            Await.until("a lock is taken", () -> gateway.post("/pg/locked", "").status() == 200);
            Await.until(
                    "another upstream pays",
                    () -> gateway.request("POST", "/other/payments")
                                    .header("Idempotency-Key", UUID.randomUUID().toString())
                                    .send()
                                    .status()
                            == 200);
            assertThat(gateway.get("/pg/cached").status()).isEqualTo(200);
            Await.until(
                    "a purge is stored",
                    () -> gateway.admin("POST", "/admin/upstreams/pg/purge")
                                    .json("{\"tag\": \"all\"}")
                                    .send()
                                    .status()
                            == 200);
            Await.until(
                    "usage is read",
                    () -> gateway.admin("GET", "/admin/usage").send().status() == 200);
        }
    }
}
