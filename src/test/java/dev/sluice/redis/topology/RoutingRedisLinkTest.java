package dev.sluice.redis.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisFull;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.redis.client.LinkSettings;
import dev.sluice.testing.Await;
import dev.sluice.testing.Ports;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RoutingRedisLinkTest {
    private static final LuaScript COUNT = LuaScript.of("return redis.call('INCR', KEYS[1])");
    private static final LinkSettings SHORT_DEADLINE = new LinkSettings(200, 0.5, 4, 60_000);

    private final RedisServer redis = new RedisServer();
    private TestLinks links = new TestLinks(redis);

    @AfterEach
    void stop() {
        links.close();
        redis.close();
    }

    @Test
    void aScriptsFirstUseKeepsItsPlaceAmongCommands() {
        String seen = links.await(() -> {
            count();
            return links.state().send(Request.cmd(Command.GET, "n")).map(Response::toString);
        });

        assertThat(seen).isEqualTo("1");
    }

    @Test
    void aForgottenScriptRunsOnce() {
        links.await(this::count);
        redis.cli("script", "flush");

        assertThat(links.await(this::count)).isEqualTo(2);
    }

    @Test
    void aCommandIsNeverKeptForTheNextConnection() {
        long before = links.state().generation();
        redis.kill();
        Await.until("the link has noticed", () -> !links.state().available());

        assertThatThrownBy(() -> links.await(this::count)).isInstanceOf(RedisNotReady.class);
        redis.start();
        Await.until("the link is back", links.state()::available);

        assertThat(links.await(this::count)).isEqualTo(1);
        assertThat(links.state().generation()).isGreaterThan(before);
    }

    @Test
    void aFrozenRedisOpensTheBreakerAndANewConnectionClosesIt() {
        use(SHORT_DEADLINE);
        redis.freeze();

        assertThatThrownBy(() -> links.await(this::count)).hasCauseInstanceOf(TimeoutException.class);
        Await.until("the breaker is open", () -> status().getString("breaker").equals("open"));
        assertThat(links.get(() -> count().cause())).isInstanceOf(RedisNotReady.class);
        Await.until("the connection is given up", () -> !status().getBoolean("reachable"));
        redis.thaw();
        Await.until("the breaker closes", () -> transitions("closed") == 1);

        assertThat(List.of(transitions("open"), transitions("half-open"))).containsExactly(1.0, 1.0);
        assertThat(links.events()).anyMatch(text -> text.matches("The state Redis at .* has its breaker open."));
    }

    @Test
    void aStallOfOurOwnLoopIsNotBlamedOnRedis() {
        use(SHORT_DEADLINE);

        // Inside a read, Vert.x holds the write back until the handler returns.
        long counted = links.await(() -> count().compose(first -> {
            Future<Long> reply = count();
            LockSupport.parkNanos(Duration.ofMillis(700).toNanos());
            return reply;
        }));

        assertThat(counted).isEqualTo(2);
    }

    @Test
    void aScriptsOwnErrorsLeaveTheBreakerClosed() {
        redis.cli("set", "n", "text");

        for (int i = 0; i < 40; i++) {
            assertThatThrownBy(() -> links.await(this::count)).hasMessageContaining("not an integer");
        }
        assertThat(links.state().available()).isTrue();
    }

    @Test
    void aFullRedisRefusesWritesButStaysAvailable() {
        links.await(this::count);
        redis.cli("config", "set", "maxmemory", "1");
        for (int i = 0; i < 40; i++) {
            assertThatThrownBy(() -> links.await(this::count)).isInstanceOf(RedisFull.class);
        }
        assertThat(links.await(() -> links.state().send(Request.cmd(Command.GET, "n")))
                        .toLong())
                .isOne();
        assertThat(links.state().available()).isTrue();
        assertThat(links.get(links.state()::status).full()).isTrue();
    }

    @Test
    void aSubscriptionOutlivesARestart() {
        List<String> heard = new CopyOnWriteArrayList<>();
        links.coordinator().execute(() -> links.cache().subscribe("news", heard::add));
        Await.until("it listens", () -> redis.cli("publish", "news", "before").equals("1"));
        Await.until("it has heard", () -> !heard.isEmpty());

        redis.kill();
        redis.start();
        Await.until(
                "it listens again", () -> redis.cli("publish", "news", "after").equals("1"));

        Await.until("it has heard both", () -> heard.equals(List.of("before", "after")));
    }

    @Test
    void aServerThatBecomesAReplicaIsLeft() {
        redis.cli("replicaof", "127.0.0.1", "" + Ports.free());

        assertThatThrownBy(() -> links.await(this::count)).hasMessageContaining("READONLY");
        Await.until("the status says why", () -> status().getString("error").contains("not a primary"));
        redis.cli("replicaof", "no", "one");
        Await.until("it counts again", () -> links.await(this::count) > 0);
    }

    @Test
    void theStatusWarnsOfEvictionAndOfAMissingAof() {
        redis.cli("config", "set", "maxmemory", "64mb");
        redis.cli("config", "set", "maxmemory-policy", "volatile-lru");
        Await.until("both are seen", () -> status().getJsonArray("warnings").size() == 2);

        assertThat(status().getLong("maxmemory-bytes")).isEqualTo(64L << 20);
        assertThat(links.get(links.cache()::status).warnings()).isEmpty();
        redis.cli("config", "set", "maxmemory-policy", "noeviction");
        redis.cli("config", "set", "appendonly", "yes");
        Await.until("both are gone", () -> status().getJsonArray("warnings").isEmpty());
    }

    @Test
    void aRedisReplicaStandsInForAnAof() {
        Await.until(
                "the missing AOF is seen",
                () -> status().getJsonArray("warnings").size() == 1);
        redis.cli("config", "set", "repl-diskless-sync-delay", "0");
        RedisServer replica = new RedisServer("--replicaof", "127.0.0.1", "" + redis.port());
        try {
            Await.until(
                    "the warning is gone",
                    () -> status().getJsonArray("warnings").isEmpty());
        } finally {
            replica.close();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"pa+ss%40", "pa%2Bss%40"})
    void aPlusInAPasswordIsAPlus(String written) {
        redis.cli("acl", "setuser", "app", "on", ">pa+ss@", "~*", "+@all");
        try (TestLinks app = connectAs("app:" + written)) {
            assertThat(app.state().available()).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"resetchannels", "-subscribe", "-@pubsub"})
    void messagesPassBetweenUsersWithAndWithoutChannels(String restriction) {
        redis.cli("acl", "setuser", "app", "on", ">secret", "~*", "&*", "+@all", "-info", restriction);
        try (TestLinks app = connectAs("app:secret")) {
            Set<String> heard = ConcurrentHashMap.newKeySet();
            links.coordinator()
                    .execute(() -> links.state().subscribe("news", text -> heard.add("default got " + text)));
            app.coordinator().execute(() -> app.state().subscribe("news", text -> heard.add("app got " + text)));
            Await.until("both use the stream", () -> !links.get(links.state()::channelsReachAll));
            links.await(() -> links.state().publish("news", "1"));
            app.await(() -> app.state().publish("news", "2"));
            Await.until("both have both", () -> heard.size() == 4);
            assertThat(app.get(app.state()::status).denied())
                    .hasSize(2)
                    .anyMatch(text -> text.contains("channels"))
                    .anyMatch(text -> text.contains("INFO"));
            assertThat(links.get(links.state()::status).denied()).isEmpty();
        }
    }

    @Test
    void aWrongPasswordIsNamedButNotShown() {
        redis.cli("config", "set", "requirepass", "right");
        links.close();
        links = new TestLinks(
                new RedisOptions().setConnectionString("redis://:hunter2@127.0.0.1:" + redis.port()), SHORT_DEADLINE);

        assertThat(status().encode() + links.events()).contains("WRONGPASS").doesNotContain("hunter2");
    }

    private TestLinks connectAs(String credentials) {
        return new TestLinks(
                new RedisOptions().setConnectionString("redis://" + credentials + "@127.0.0.1:" + redis.port()),
                TestLinks.PATIENT);
    }

    private void use(LinkSettings settings) {
        links.close();
        links = new TestLinks(redis, settings);
    }

    private Future<Long> count() {
        return links.state().eval(COUNT, List.of("n"), List.of()).map(Response::toLong);
    }

    private JsonObject status() {
        return links.get(links.state()::status).toJson();
    }

    private double transitions(String to) {
        return links.meters()
                .get("sluice.redis.transitions")
                .tags("redis", "state", "to", to)
                .counter()
                .count();
    }
}
