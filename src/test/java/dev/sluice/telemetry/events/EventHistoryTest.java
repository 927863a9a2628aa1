package dev.sluice.telemetry.events;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.redis.RedisKeys;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.LossyLink;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EventHistoryTest {
    @AutoClose
    private static final RedisServer redis = new RedisServer();

    @AutoClose
    private static final TestLinks links = new TestLinks(redis);

    private final FakeLoop loop = new FakeLoop();

    private final class Replica {
        final EventLog log = new EventLog(loop);
        final LossyLink link = new LossyLink(links.state());
        final EventHistory history;

        Replica(boolean shared) {
            history = new EventHistory(log, shared ? link : null, loop, "a");
        }

        void record(String... texts) {
            Stream.of(texts).forEach(text -> log.record("pause", "pg", text));
            links.await(history::drain);
        }

        JsonObject read(String after, String before, int limit) {
            return links.await(() -> history.read(new EventRange(id(after), id(before), limit, EventFilter.ALL)));
        }

        JsonObject find(EventFilter filter) {
            return links.await(() -> history.read(new EventRange(null, null, 10, filter)));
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
    void restoresWhatRedisLost() {
        Replica replica = new Replica(true);
        replica.record("1", "2");
        redis.cli("flushall");
        replica.link.reconnect();

        assertThat(replica.all()).containsExactly("1", "2");
    }

    @Test
    void saysHowManyEventsDidNotFitInMemory() {
        Replica replica = new Replica(true);
        IntStream.range(0, EventLog.CAPACITY + 5)
                .forEach(i ->
                        replica.log.keep(Event.once(new Event.EventSubject("pause", null, "event " + i, null), 0)));

        assertThat(replica.all().get(0)).startsWith("5 events left memory");
        assertThat(replica.all().get(1)).isEqualTo("event 5");
        assertThat(redis.cli("xlen", RedisKeys.global("events"))).isEqualTo("" + (EventLog.CAPACITY + 1));
    }

    @Test
    void keepsAnEventToOneLine() {
        Replica replica = new Replica(false);
        replica.record("key\r\nERROR forged" + (char) 0x1b + "[2J" + (char) 0x2028 + "end");

        assertThat(replica.all()).containsExactly("key  ERROR forged [2J end");
    }

    @ParameterizedTest(name = "in Redis: {0}")
    @ValueSource(booleans = {false, true})
    void filtersFindAnEventBehindManyOthers(boolean shared) {
        Replica replica = new Replica(shared);
        replica.log.record("purge", "catalog", "early");
        loop.advance(1000);
        replica.log.by("ada").record("resume", "catalog", "late");
        loop.advance(1000);
        replica.record(IntStream.range(0, 450).mapToObj(i -> "pause " + i).toArray(String[]::new));
        long start = FakeLoop.EPOCH;
        assertThat(texts(replica.find(new EventFilter(Set.of("catalog"), Set.of(), 0, Long.MAX_VALUE))))
                .containsExactly("late", "early");
        assertThat(texts(replica.find(new EventFilter(Set.of(), Set.of("purge"), 0, Long.MAX_VALUE))))
                .containsExactly("early");
        assertThat(replica.find(new EventFilter(Set.of(), Set.of(), start + 1000, start + 1000))
                        .getJsonArray("events"))
                .singleElement()
                .asString()
                .contains("late", "ada");
    }

    @ParameterizedTest(name = "in Redis: {0}")
    @ValueSource(booleans = {false, true})
    void aBreakerThatFlapsForAnHourTakesFewEntriesAndReadsAsTwo(boolean shared) {
        Replica replica = new Replica(shared);
        replica.record("paused");
        for (int second = 0; second < 3600; second++) {
            replica.log.record("breaker", "pg", "half-open");
            replica.log.record("breaker", "pg", "open");
            loop.advance(1000);
            replica.log.releaseBriefRepeats();
        }
        replica.log.record("breaker", "pg", "closed");
        assertThat(replica.log.count()).isLessThan(150);
        JsonObject page = replica.read(null, null, 10);
        assertThat(texts(page)).containsExactly("closed", "open", "half-open", "paused");
        assertThat(page.getJsonArray("events").getJsonObject(1).getLong("count"))
                .isEqualTo(3600);
        assertThat(replica.all()).containsExactly("paused", "half-open", "open", "closed");
    }

    @Test
    void operatorsActionsFoldOnlyWithNothingInBetween() {
        Replica replica = new Replica(false);
        replica.record("paused", "resumed", "paused", "paused");
        assertThat(replica.all()).containsExactly("paused", "resumed", "paused");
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
