package dev.sluice.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RedisLinkTest {
    private static final Script COUNT = Script.of("return redis.call('INCR', KEYS[1])");
    private static final LinkSettings BRISK = new LinkSettings(200, 0.5, 4, 60_000);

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

        assertThatThrownBy(() -> links.await(this::count)).isInstanceOf(Unsettled.class);
        redis.start();
        Await.until("the link is back", links.state()::available);

        assertThat(links.await(this::count)).isEqualTo(1);
        assertThat(links.state().generation()).isGreaterThan(before);
    }

    @Test
    void aFrozenRedisOpensTheBreakerAndANewConnectionClosesIt() {
        use(BRISK);
        redis.freeze();

        assertThatThrownBy(() -> links.await(this::count)).hasCauseInstanceOf(TimeoutException.class);
        Await.until("the breaker is open", () -> status().getString("breaker").equals("open"));
        assertThat(links.get(() -> count().cause())).isInstanceOf(Unsettled.class);
        Await.until("the connection is given up", () -> !status().getBoolean("reachable"));
        redis.thaw();
        Await.until("the breaker closes", () -> transitions("closed") == 1);

        assertThat(List.of(transitions("open"), transitions("half-open"))).containsExactly(1.0, 1.0);
        assertThat(links.events()).anyMatch(text -> text.matches("The state Redis at .* has its breaker open."));
    }

    @Test
    void aStallOfOurOwnLoopIsNotBlamedOnRedis() {
        use(BRISK);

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
        assertThat(links.get(links.cache()::report).getJsonArray("warnings")).isEmpty();
        redis.cli("config", "set", "maxmemory-policy", "noeviction");
        redis.cli("config", "set", "appendonly", "yes");
        Await.until("both are gone", () -> status().getJsonArray("warnings").isEmpty());
    }

    @Test
    void aWrongPasswordIsNamedButNotShown() {
        redis.cli("config", "set", "requirepass", "right");
        links.close();
        links = new TestLinks(
                new RedisOptions().setConnectionString("redis://:hunter2@127.0.0.1:" + redis.port()), BRISK);

        assertThat(status().encode() + links.events()).contains("WRONGPASS").doesNotContain("hunter2");
    }

    private void use(LinkSettings settings) {
        links.close();
        links = new TestLinks(redis, settings);
    }

    private Future<Long> count() {
        return links.state().eval(COUNT, List.of("n"), List.of()).map(Response::toLong);
    }

    private JsonObject status() {
        return links.get(links.state()::report);
    }

    private double transitions(String to) {
        return links.meters()
                .get("sluice.redis.transitions")
                .tags("redis", "state", "to", to)
                .counter()
                .count();
    }
}
