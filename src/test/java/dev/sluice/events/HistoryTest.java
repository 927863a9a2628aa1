package dev.sluice.events;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.redis.Keys;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.LossyLink;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HistoryTest {
    @AutoClose
    private static final RedisServer redis = new RedisServer();

    @AutoClose
    private static final TestLinks links = new TestLinks(redis);

    private final FakeLoop loop = new FakeLoop();

    private final class Replica {
        final EventLog log = new EventLog(loop);
        final LossyLink link = new LossyLink(links.state());
        final History history;

        Replica(boolean shared) {
            history = new History(log, shared ? link : null, loop, "a");
        }

        void record(String... texts) {
            Stream.of(texts).forEach(text -> log.record("pause", "pg", text));
            links.await(history::drain);
        }

        JsonObject read(String after, String before, int limit) {
            return links.await(() -> history.read(new Page(id(after), id(before), limit)));
        }

        List<String> all() {
            JsonObject page = read("0", null, 1000);
            assertThat(page.getBoolean("partial")).isEqualTo(!link.available());
            return texts(page);
        }
    }

    @BeforeEach
    void empty() {
        redis.cli("flushall");
    }

    @ParameterizedTest(name = "in Redis: {0}")
    @ValueSource(booleans = {false, true})
    void pagesByIdInBothDirections(boolean shared) {
        Replica replica = new Replica(shared);
        replica.record("1", "2", "3", "4");

        JsonObject newest = replica.read(null, null, 2);
        JsonObject older = replica.read(null, newest.getString("next"), 2);
        assertThat(texts(newest)).containsExactly("4", "3");
        assertThat(texts(older)).containsExactly("2", "1");
        assertThat(older.getString("next")).isNull();

        JsonObject oldest = replica.read("0", null, 3);
        assertThat(texts(oldest)).containsExactly("1", "2", "3");
        assertThat(texts(replica.read(oldest.getString("next"), null, 3))).containsExactly("4");
        assertThat(replica.read(null, "0", 3))
                .isEqualTo(JsonObject.of("events", new JsonArray(), "next", null, "partial", false));
    }

    @Test
    void holdsEveryReplicasEventsUnderKeysThatExpire() {
        new Replica(true).record("first");
        Replica other = new Replica(true);
        other.record("second");

        assertThat(other.all()).containsExactly("first", "second");
        assertThat(redis.cli("keys", "*").lines())
                .hasSize(3)
                .allMatch(key -> Long.parseLong(redis.cli("ttl", key)) > 0);
    }

    @Test
    void storesFormatV1() {
        new Replica(true).record("Paused.");

        assertThat(redis.cli("xrange", "sluice:v1:{.sluice}:events", "-", "+")).endsWith("""
            event
            {"time":"2030-01-07T00:00:00Z","replica":"a","kind":"pause","upstream":"pg","text":"Paused."}""");
    }

    @Test
    void keepsEventsInMemoryThroughAnOutage() {
        Replica replica = new Replica(true);
        replica.link.goAway();
        replica.record("during");
        assertThat(replica.all()).containsExactly("during");
        assertThat(replica.read(null, null, 1).getBoolean("partial")).isTrue();

        replica.link.reconnect();
        replica.record("after");
        assertThat(new Replica(true).all()).containsExactly("during", "after");
    }

    @Test
    void appendsAnEventOnceThoughItsReplyWasLost() {
        Replica replica = new Replica(true);
        replica.link.loseReplies();
        replica.record("1");
        replica.record("2");
        replica.link.reconnect();

        assertThat(replica.all()).containsExactly("1", "2");
    }

    @Test
    void putsBackWhatRedisLost() {
        Replica replica = new Replica(true);
        replica.record("1", "2");
        redis.cli("flushall");
        replica.link.reconnect();

        assertThat(replica.all()).containsExactly("1", "2");
    }

    @Test
    void saysHowManyEventsDidNotFitInMemory() {
        Replica replica = new Replica(true);
        IntStream.range(0, EventLog.CAPACITY + 5).forEach(i -> replica.log.keep("pause", null, "event " + i));

        assertThat(replica.all().get(0)).startsWith("5 events left memory");
        assertThat(replica.all().get(1)).isEqualTo("event 5");
        assertThat(redis.cli("xlen", Keys.global("events"))).isEqualTo("" + (EventLog.CAPACITY + 1));
    }

    @Test
    void keepsAnEventToOneLine() {
        Replica replica = new Replica(false);
        replica.record("key\r\nERROR forged" + (char) 0x1b + "[2J" + (char) 0x2028 + "end");

        assertThat(replica.all()).containsExactly("key  ERROR forged [2J end");
    }

    private static EventId id(String text) {
        return text == null ? null : EventId.parse(text).orElseThrow();
    }

    private static List<String> texts(JsonObject page) {
        return page.getJsonArray("events").stream()
                .map(event -> ((JsonObject) event).getString("text"))
                .toList();
    }
}
