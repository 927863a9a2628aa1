package dev.sluice.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.Relay;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Real replicas under overload while Redis, the network or a replica fails. */
class OutageIT {
    @AutoClose
    private final RedisServer redis = new RedisServer();

    @AutoClose
    private final Partner partner = new Partner();

    @AutoClose
    private final Relay relay = new Relay(redis.port());

    private final String policy = """
            upstreams:
              pg: {url: 'URL/pg', limits: [20/s, 40/3s], max-wait: 500ms, margin: 2s}
              strict: {url: 'URL/strict', limits: [20/s], limits-without-redis: refuse}
              narrow: {url: 'URL/narrow', concurrency: 2, timeout: 2s, max-wait: 25s}
            """.replace("URL", partner.url());

    @AutoClose
    private final Gateway one = new Gateway(policy).redis("redis://127.0.0.1:" + relay.port());

    @AutoClose
    private final Gateway two = new Gateway(policy).redis(redis.url());

    @AfterEach
    void noWindowWasOverItsLimit() {
        assertThat(Partner.busiest(partner.calls("/pg"), Duration.ofSeconds(1))).isLessThanOrEqualTo(20);
        assertThat(Partner.busiest(partner.calls("/pg"), Duration.ofSeconds(3))).isLessThanOrEqualTo(40);
    }

    @Test
    void callsFlowThroughACrashAFreezeAFlushAndAOneWayPartition() {
        Gateway.startAll(one, two);
        overloadUntilBothSend("shared", "shared");

        redis.kill();
        overloadUntilBothSend("share", "share");
        assertThat(one.ready()).isTrue();
        assertThat(one.get("/strict/x").verdict()).isEqualTo("503 state-unavailable not-sent");
        assertThat(one.metric("sluice_on_share", "upstream=\"pg\"")).isEqualTo(1);
        redis.start();
        overloadUntilBothSend("shared", "shared");

        redis.freeze();
        overloadUntilBothSend("share", "share");
        redis.thaw();
        overloadUntilBothSend("shared", "shared");

        double losses = two.metric("sluice_state_losses_total");
        redis.cli("flushall");
        overloadUntilBothSend("shared", "shared");
        assertThat(two.metric("sluice_state_losses_total")).isGreaterThan(losses);

        relay.holdReplies();
        overloadUntilBothSend("share", "shared");
        relay.release();
        overloadUntilBothSend("shared", "shared");
    }

    @Test
    void withoutInfoAMissingLogStartsARecovery() {
        redis.cli("acl", "setuser", "default", "-info");
        Gateway.startAll(one, two);
        overloadUntilBothSend("shared", "shared");
        double losses = two.metric("sluice_state_losses_total");

        Await.until("a log is deleted", () -> {
            two.get("/pg/x");
            return redis.cli("del", "sluice:v1:{pg}:slots:all").equals("1");
        });

        Await.until("the replicas write back", () -> two.metric("sluice_state_losses_total") > losses);
        overloadUntilBothSend("shared", "shared");
    }

    @Test
    void aCrashedReplicasConcurrencyComesBackAndAnOperatorFreesItsSeat() {
        Gateway.startAll(one, two);
        assertThat(two.admin("DELETE", "/admin/replicas/nobody").send().status())
                .isEqualTo(404);
        Await.until(
                "both have a seat",
                () -> two.admin("DELETE", "/admin/replicas/" + one.id()).send().status() == 409);
        partner.answer(call -> {});
        one.request("POST", "/narrow/x").start();
        one.request("POST", "/narrow/x").start();
        Await.until("both calls are in flight", () -> partner.calls("/narrow").size() == 2);
        one.kill();
        partner.answer(call -> call.reply(200, "ok"));

        assertThat(two.get("/narrow/x").status()).isEqualTo(200);
        Await.until("the seat is absent", () -> two.metric("sluice_seats", "state=\"absent\"") == 1);
        Await.until(
                "it is freed",
                () -> two.admin("DELETE", "/admin/replicas/" + one.id()).send().status() == 200);
        assertThat(two.log()).contains(one.id() + " has fallen silent");
        Await.until("the share is whole", () -> pg(two).getDouble("share") == 1);

        one.start().stop();
        Await.until(
                "a clean shutdown has given up the seat",
                () -> two.status().getJsonArray("replicas").size() == 1);
    }

    @Test
    void aReplicaThatStartsDuringAnOutageIsUnreadyUnlessItMayAssumeAShare() {
        redis.kill();
        two.launch();
        one.env("SLUICE_ASSUME_REPLICAS", "4").start();
        Await.until("the other answers", () -> two.get("/pg/x").verdict().equals("503 state-unavailable not-sent"));
        assertThat(two.ready()).isFalse();

        Await.until("the assumed share flows", () -> {
            Http.times(10, i -> one.request("GET", "/pg/x"));
            return partner.calls("/pg").size() > 10;
        });
        assertThat(Partner.busiest(partner.calls("/pg"), Duration.ofSeconds(3))).isLessThanOrEqualTo(10);
        redis.start();
        two.awaitReady();
        overloadUntilBothSend("shared", "shared");
    }

    /** Offers too many calls until each replica, in the state named for it, has had some through. */
    private void overloadUntilBothSend(String stateOfOne, String stateOfTwo) {
        Map<Gateway, String> awaited = new HashMap<>(Map.of(one, stateOfOne, two, stateOfTwo));
        Await.until("calls flow in the states " + awaited.values(), () -> {
            Map<Gateway, String> before = Map.of(one, pg(one).getString("state"), two, pg(two).getString("state"));
            List<Http.Reply> replies = Http.times(40, i -> (i % 2 == 0 ? one : two).request("GET", "/pg/x"));
            for (int i = 0; i < replies.size(); i++) {
                Gateway replica = i % 2 == 0 ? one : two;
                if (replies.get(i).status() == 200) {
                    awaited.remove(replica, before.get(replica));
                }
            }
            return awaited.isEmpty();
        });
    }

    private static JsonObject pg(Gateway replica) {
        return replica.status().getJsonObject("upstreams").getJsonObject("pg");
    }
}
