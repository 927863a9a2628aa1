package dev.sluice.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.JsonView;
import dev.sluice.testing.Partner;
import dev.sluice.testing.RedisServer;
import java.util.List;
import java.util.stream.IntStream;

/** A deployment that uses every feature: a partner, a Redis, and replicas with an admin token. */
public final class FullDeployment implements AutoCloseable {
    public static final String POLICY = """
            callers:
              checkout: {token: checkout-token}
              reports: {token: reports-token}
            upstreams:
              pg:
                url: %1$s
                limits:
                  - 500/s
                  - 10000/min
                  - {rate: 100/s, per: "header:Merchant-Id"}
                  - {rate: 5/s, shadow: true}
                concurrency: 100
                routes:
                  - name: payments
                    match: POST /payments
                    idempotency: {required: true}
                  - name: cards
                    match: GET /cards/{bin}
                  - name: =1+1
                    match: GET /formula
              catalog:
                url: %1$s
                headroom: {capacity: 2000/s, load: 500/s}
                routes:
                  - name: products
                    match: GET /products/{id}
                    cache: {ttl: 10min}
                  - name: prices
                    match: GET /prices
                    cache: {ttl: 100ms, stale-while-revalidate: 10min}
            """;

    public final Partner partner = new Partner(FullDeployment::answer);
    public final RedisServer redis = new RedisServer("--appendonly", "yes", "--appendfsync", "no");
    public final List<Gateway> replicas;

    public FullDeployment(int count) {
        replicas = IntStream.range(0, count).mapToObj(i -> replica()).toList();
        try {
            Gateway.startAll(replicas.toArray(Gateway[]::new));
            awaitWhole();
        } catch (AssertionError e) {
            close();
            throw e;
        }
    }

    public static Http call(Gateway replica, String method, String target) {
        return replica.request(method, target).header("Sluice-Token", "checkout-token");
    }

    /** Leaves an unknown outcome: the partner hangs up on this payment. */
    public static void losePayment(Gateway replica, String key) {
        Http.Reply reply = call(replica, "POST", "/pg/payments")
                .header("Idempotency-Key", key)
                .body("hang up")
                .send();
        assertThat(reply.verdict()).isEqualTo("502 upstream-broke unknown");
    }

    static JsonView read(Gateway replica, String target) {
        Http.Reply reply = replica.admin("GET", target).send();
        assertThat(reply.status()).as(reply.text()).isEqualTo(200);
        return new JsonView(reply.json());
    }

    Gateway replica() {
        return new Gateway(POLICY.formatted(partner.url()))
                .redis(redis.url())
                .env("SLUICE_REDIS_DEADLINE", "2s")
                .env("SLUICE_ACCESS_LOG", "true")
                .env("SLUICE_ADMIN_TOKEN", "admin-token");
    }

    /** Waits until every replica hears from every other, and takes its slots from Redis. */
    public void awaitWhole() {
        for (Gateway replica : replicas) {
            Await.until(replica.id() + " hears from all", () -> {
                JsonView overview = read(replica, "/admin/overview");
                return overview.at("partial").is(false)
                        && overview.at("replicas").items().size() == replicas.size()
                        && overview.at("upstreams").at("pg").at("state").is("shared");
            });
        }
    }

    @Override
    public void close() {
        replicas.forEach(Gateway::close);
        redis.close();
        partner.close();
    }

    private static void answer(Partner.Seen call) {
        if (call.body().toString().equals("hang up")) {
            call.drop();
        } else {
            call.reply(200, "ok");
        }
    }
}
