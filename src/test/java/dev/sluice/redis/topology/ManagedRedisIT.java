package dev.sluice.redis.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.redis.RedisKeys;
import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.JsonView;
import dev.sluice.testing.Loops;
import dev.sluice.testing.Partner;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.Relay;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Two replicas on a Redis that is set up, or changed under them, as hosted ones are. */
class ManagedRedisIT {
    private static final String POLICY = """
            upstreams:
              pg:
                url: %s
                limits: [1000/s]
                concurrency: 500
                max-wait: 20s
                routes:
                  - {match: POST /payments, idempotency: on}
                  - {match: POST /locked, one-at-a-time: lock}
                  - {match: GET /prices, cache: {ttl: 10min, l1-recheck: 10min, tags: [prices]}}
            """;

    @AutoClose
    private final Partner partner =
            new Partner(call -> call.reply(200, UUID.randomUUID().toString()));

    @AutoClose
    private final Gateway first = replica();

    @AutoClose
    private final Gateway second = replica();

    @Test
    void theDocumentedAclIsEnough() throws IOException {
        String documented = Files.readString(Path.of("docs/redis.md"))
                .split("ACL SETUSER sluice ", 2)[1]
                .split("```", 2)[0];
        try (RedisServer redis = new RedisServer()) {
            startAs(redis, documented.replace(">PASSWORD", ">pa+ss").strip());
            useEveryFeature();
            redis.cli("flushall");
            Await.until("the replicas have written back", () -> first.metric("sluice_state_losses_total") > 0);
            useEveryFeature();
            assertThat(redis.cli("acl", "log")).isEmpty();
        }
    }

    @Test
    void aUserWithoutChannelsOrInfoLosesNoFeatureAndIsTold() {
        try (RedisServer redis = new RedisServer()) {
            startAs(redis, "on >pa+ss ~sluice:* resetchannels +@all -@dangerous");
            useEveryFeature();
            assertThat(second.admin("GET", "/admin/overview")
                            .send()
                            .json()
                            .getJsonArray("diagnosis")
                            .encode())
                    .contains("Pub/Sub channels", "INFO");
        }
    }

    @Test
    void aReplicaThatIsStoppedDuringAnOutageHandsOverItsPurges() {
        try (RedisServer redis = new RedisServer();
                Relay relay = new Relay(redis.port())) {
            Gateway.startAll(first.redis("redis://127.0.0.1:" + relay.port()), second.redis(redis.url()));
            String price = second.get("/pg/prices").text();
            relay.hold();
            Await.until("it has lost Redis", () -> first.metric("sluice_redis_up") == 0);
            assertThat(purge(first).json().getBoolean("shared")).isFalse();
            first.terminate();
            Await.until("it waits", () -> first.log().contains("lacks some of this replica's purges"));
            relay.release();
            first.awaitExit();
            Await.until(
                    "the purge has arrived",
                    () -> !second.get("/pg/prices").text().equals(price));
        }
    }

    @Test
    void movingTheSlotToANewNodeAndBackFailsNoCall() {
        try (RedisServer from = new RedisServer("--cluster-enabled", "yes", "--cluster-allow-replica-migration", "no");
                RedisServer to =
                        new RedisServer("--cluster-enabled", "yes", "--cluster-allow-replica-migration", "no")) {
            from.cli(Stream.concat(
                            Stream.of("cluster", "addslots"),
                            IntStream.range(0, SlotLayout.SLOTS).mapToObj(Integer::toString))
                    .toArray(String[]::new));
            from.cli("cluster", "meet", "127.0.0.1", "" + to.port());
            Await.until(
                    "the Cluster is whole",
                    () -> Stream.of(from, to)
                            .allMatch(node -> node.cli("cluster", "info").contains("cluster_state:ok")));
            Stream.of(first, second)
                    .forEach(replica -> replica.redis(from.url()).env("QUARKUS_REDIS_CLIENT_TYPE", "cluster"));
            Gateway.startAll(first, second);
            useEveryFeature();

            List<Future<Http.Reply>> calls = new CopyOnWriteArrayList<>();
            AtomicInteger ticks = new AtomicInteger();
            long load = Loops.VERTX.setPeriodic(40, ignored -> {
                int tick = ticks.incrementAndGet();
                calls.add(pay(first, "key-" + tick).start());
                calls.add(pay(second, "key-" + tick / 2).start());
                calls.add(second.request("GET", "/pg/prices?" + tick).start());
            });
            try {
                for (List<RedisServer> move : List.of(List.of(from, to), List.of(to, from))) {
                    int before = ticks.get();
                    Await.until("calls flow", () -> ticks.get() > before + 20);
                    moveSlot(move.get(0), move.get(1), ticks);
                }
            } finally {
                Loops.VERTX.cancelTimer(load);
            }

            assertThat(Http.all(calls))
                    .filteredOn(reply -> reply.status() != 200)
                    .extracting(Http.Reply::text)
                    .isEmpty();
            assertThat(partner.calls("/payments"))
                    .extracting(call -> call.header("Idempotency-Key"))
                    .doesNotHaveDuplicates();
            assertThat(from.cli("info", "errorstats") + to.cli("info", "errorstats"))
                    .contains("errorstat_ASK", "errorstat_TRYAGAIN")
                    .doesNotContain("CROSSSLOT", "errorstat_ERR");
        }
    }

    /** As {@code redis-cli --cluster reshard} does, but with a pause of half a second halfway. */
    private static void moveSlot(RedisServer from, RedisServer to, AtomicInteger ticks) {
        String slot = from.cli("cluster", "keyslot", RedisKeys.of("pg", ""));
        String target = to.cli("cluster", "myid");
        to.cli("cluster", "setslot", slot, "importing", from.cli("cluster", "myid"));
        from.cli("cluster", "setslot", slot, "migrating", target);
        int paused = ticks.get() + 12;
        for (int batch = 20; true; batch = 10_000) {
            List<String> keys = from.cli("cluster", "getkeysinslot", slot, "" + batch)
                    .lines()
                    .toList();
            if (keys.isEmpty()) {
                break;
            }
            from.cli(Stream.concat(
                            Stream.of("migrate", "127.0.0.1", "" + to.port(), "", "0", "5000", "keys"), keys.stream())
                    .toArray(String[]::new));
            Await.until("calls meet the split slot", () -> ticks.get() >= paused);
        }
        Stream.of(to, from).forEach(node -> node.cli("cluster", "setslot", slot, "node", target));
    }

    private void startAs(RedisServer redis, String rules) {
        assertThat(redis.cli(("acl setuser sluice " + rules).split("\\s+"))).isEqualTo("OK");
        String url = "redis://sluice:pa+ss@127.0.0.1:" + redis.port();
        Gateway.startAll(first.redis(url), second.redis(url));
    }

    private void useEveryFeature() {
        Await.until(
                "both hear from both",
                () -> Stream.of(first, second)
                        .map(replica -> new JsonView(
                                replica.admin("GET", "/admin/overview").send().json()))
                        .allMatch(overview -> overview.at("partial").is(false)
                                && overview.at("replicas").items().size() == 2
                                && overview.at("upstreams").at("pg").at("state").is("shared")));
        String key = UUID.randomUUID().toString();
        Await.until("a payment passes", () -> pay(first, key).send().status() == 200);
        assertThat(pay(second, key).send().header("Sluice-Replayed")).isEqualTo("true");
        assertThat(second.post("/pg/locked", "").status()).isEqualTo(200);

        first.get("/pg/prices");
        String price = second.get("/pg/prices").text();
        assertThat(purge(first).json().getBoolean("shared")).isTrue();
        Await.until("the purge arrives", () -> !second.get("/pg/prices").text().equals(price));

        first.admin("POST", "/admin/upstreams/pg/pause")
                .json("{\"for\": \"1h\"}")
                .send();
        Await.until("the pause arrives", () -> second.get("/pg/other").status() == 429);
        String refused = second.get("/pg/other").header("Sluice-Call-Id");
        Await.until(
                "the other finds the call",
                () -> first.admin("GET", "/admin/calls/" + refused)
                        .send()
                        .text()
                        .contains("upstream-paused"));
        first.admin("POST", "/admin/upstreams/pg/resume").send();
        Await.until("the resume arrives", () -> second.get("/pg/other").status() == 200);

        for (String report : List.of("/admin/usage", "/admin/events")) {
            Await.until(
                    report + " is whole",
                    () -> !second.admin("GET", report).send().json().getBoolean("partial"));
        }
        String link = first.admin("POST", "/admin/login-links").send().json().getString("url");
        assertThat(second.admin("GET", link.substring(link.indexOf("/console")))
                        .send()
                        .status())
                .isEqualTo(303);
    }

    private Gateway replica() {
        return new Gateway(POLICY.formatted(partner.url())).env("SLUICE_REDIS_DEADLINE", "2s");
    }

    private static Http.Reply purge(Gateway replica) {
        return replica.admin("POST", "/admin/upstreams/pg/purge")
                .json("{\"tag\": \"prices\"}")
                .send();
    }

    private static Http pay(Gateway replica, String key) {
        return replica.request("POST", "/pg/payments").header("Idempotency-Key", key);
    }
}
