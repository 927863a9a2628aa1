package dev.sluice.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.call.Coordinator;
import dev.sluice.redis.Keys;
import dev.sluice.testing.Await;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.Relay;
import dev.sluice.testing.TestLinks;
import io.vertx.redis.client.RedisOptions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RedisStoreTest extends StoreContract {
    @AutoClose
    private final RedisServer redis = new RedisServer();

    @AutoClose
    private final Relay relay = new Relay(redis.port());

    @AutoClose
    private final TestLinks writers = new TestLinks(
            new RedisOptions().setConnectionString("redis://127.0.0.1:" + relay.port()), TestLinks.PATIENT);

    @AutoClose
    private final TestLinks readers = new TestLinks(redis);

    RedisStoreTest() {
        writer = replica(writers);
        reader = replica(readers);
    }

    @Test
    void oneReplicaHasTheTurnUntilItEndsIt() {
        Runnable turn = writer.find(KEY, null, true).turn();
        assertThat(reader.find(KEY, null, true).turn()).isNull();
        turn.run();
        Await.until("the turn is free", () -> reader.find(KEY, null, true).turn() != null);
    }

    @Test
    void aLoaderThatIsGoneLosesItsTurn() {
        assertThat(writer.find(KEY, null, true).turn()).isNotNull();
        relay.hold();
        Await.until("the turn is free", () -> reader.find(KEY, null, true).turn() != null);
    }

    @Test
    void aPurgeReachesAnotherReplicasL1Unasked() {
        Await.until(
                "both listen",
                () -> redis.cli("pubsub", "numsub", SharedPurges.CHANNEL).endsWith("2"));
        reader.save("old");
        writer.purge(TAG);
        Await.until("the copy is gone", () -> reader.find(KEY, null, false).item() == null);
    }

    @Test
    void aPurgeThatRedisMissedIsRetriedAndMeanwhileL1Serves() {
        Copy copy = writer.save("old");
        relay.hold();
        Await.until("the link is down", () -> writer.store().trusts(copy, Long.MAX_VALUE / 2, 1));
        assertThat(writer.text(KEY)).isEqualTo("old");

        assertThat(writer.purge(TAG).everywhere()).isFalse();
        assertThat(writer.text(KEY)).isNull();
        assertThat(writers.get(() -> writer.store().pendingPurges("shop"))).isEqualTo(1);
        relay.release();
        Await.until("Redis has heard", () -> {
            assertThat(writer.text(KEY)).isNull();
            return writers.get(() -> writer.store().pendingPurges("shop")) == 0;
        });
        assertThat(reader.text(KEY)).isNull();
    }

    @Test
    void aRestartFromAnOlderSnapshotDoesNotUndoAPurge() {
        writer.save("old");
        redis.cli("save");
        writer.purge(TAG);
        redis.kill();
        redis.start();
        Await.until("the writer is back", () -> writer.find(KEY, null, false).standing() != Store.Standing.UNASKED);
        assertThat(redis.cli("exists", Scripts.entryKey(KEY))).isEqualTo("1");
        assertThat(writer.text(KEY)).isNull();
    }

    @Test
    void anEmptiedRedisCannotVouchForACopy() {
        Copy copy = writer.save("old");
        assertThat(writer.find(KEY, copy, false).standing()).isEqualTo(Store.Standing.SOUND);
        redis.cli("flushall");
        assertThat(writer.find(KEY, copy, false).standing()).isEqualTo(Store.Standing.UNKNOWN);
    }

    @Test
    void anEntryWhoseMarkWasEvictedIsAMiss() {
        writer.save("old");
        writer.purge(TAG);
        redis.cli("del", Keys.of("shop", "cache:mark:" + TAG));
        assertThat(reader.text(KEY)).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"hset KEY data nonsense", "hset KEY began soon", "set KEY text"})
    void anEntryThatCannotBeReadIsAMissAndIsReplaced(String damage) {
        writer.save("old");
        redis.cli(damage.replace("KEY", Scripts.entryKey(KEY)).split(" ", -1));
        Store.Found found = reader.find(KEY, null, true);
        assertThat(found.item()).isNull();
        reader.save(KEY, "new", found.ticket());
        assertThat(writer.text(KEY)).isEqualTo("new");
    }

    @Test
    void everyKeyExpires() {
        writer.find(KEY, null, true);
        writer.save("old");
        writer.purge(Marks.tag("shop", "blue"));
        assertThat(redis.cli("info", "keyspace")).containsPattern("keys=(\\d+),expires=\\1,");
    }

    @Test
    void answersStopWellShortOfFillingTheStateRedis() {
        redis.cli("config", "set", "maxmemory", "8mb");
        Await.until(
                "the bound is known",
                () -> writers.cache().info() != null && writers.cache().info().maxMemory() > 0);
        for (int i = 0; i < 200; i++) {
            writer.save(
                    new Key("shop", "scope", "/" + i, ""), "x".repeat(100_000), writer.begin(), "Content-Encoding: br");
        }
        assertThat(writers.meters()
                        .get("sluice.cache.l2.skipped.writes")
                        .counter()
                        .count())
                .isPositive();
        assertThat(redis.cli("set", "payment", "kept")).isEqualTo("OK");
    }

    private static Replica replica(TestLinks links) {
        Coordinator loop = links.coordinator();
        return new Replica(
                links.get(() -> new RedisStore(
                        loop, links.cache(), true, "test", new MemoryStore(loop, 1 << 20), links.meters())),
                loop);
    }
}
