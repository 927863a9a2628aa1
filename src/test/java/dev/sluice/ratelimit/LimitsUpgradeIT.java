package dev.sluice.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import dev.sluice.testing.RedisServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the limiter stores in the roster, while a replica of the first release rewrites it. */
class LimitsUpgradeIT {
    private static final String POLICY = "upstreams: {pg: {url: '%s', limits: [300/h], max-wait: 0}}";

    @AutoClose
    private final RedisServer redis = new RedisServer();

    @AutoClose
    private final Partner partner = new Partner();

    @AutoClose
    private final Gateway released = replica().released();

    @AutoClose
    private final Gateway current = replica().env("SLUICE_SEAT_TIMEOUT", "30s");

    @Test
    void bothSpendOneLongLimitWholeAndSharePauses() {
        Gateway.startAll(released, current);
        Http.times(100, i -> current.request("GET", "/pg/x"));

        released.admin("POST", "/admin/upstreams/pg/pause")
                .json("{\"for\": \"30min\"}")
                .send();
        Await.until(
                "the current build is paused",
                () -> current.get("/pg/x").verdict().contains("upstream-paused"));
        Await.until(
                "what the release dropped is back",
                () -> roster().contains("\"ceilings\"") && roster().contains("\"quorum\""));
        assertThat(roster()).contains(".30000\"");

        current.admin("POST", "/admin/upstreams/pg/resume").send();
        Await.until("the release sends again", () -> released.get("/pg/x").status() == 200);
        Http.times(260, i -> (i % 2 == 0 ? released : current).request("GET", "/pg/x"));
        assertThat(partner.calls("/x")).hasSize(300);
    }

    private String roster() {
        return redis.cli("hget", "sluice:v1:{pg}:seats", "roster");
    }

    private Gateway replica() {
        return new Gateway(POLICY.formatted(partner.url())).redis(redis.url()).env("SLUICE_REDIS_DEADLINE", "900ms");
    }
}
