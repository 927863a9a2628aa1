package dev.sluice.cache.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Coordinator;
import dev.sluice.encryption.SecretKeys;
import dev.sluice.redis.RedisKeys;
import dev.sluice.testing.Await;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.Relay;
import dev.sluice.testing.TestLinks;
import io.vertx.core.Future;
import io.vertx.redis.client.RedisOptions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RedisCacheStoreTest extends CacheStoreContract {
    @AutoClose
    private final RedisServer redis = new RedisServer();

    @AutoClose
    private final Relay relay = new Relay(redis.port());

    @AutoClose
    private final TestLinks writers = new TestLinks(
            new RedisOptions().setConnectionString("redis://127.0.0.1:" + relay.port()), TestLinks.PATIENT);

    @AutoClose
    private final TestLinks readers = new TestLinks(redis);

    RedisCacheStoreTest() {
        writer = replica(writers);
        reader = replica(readers);
    }

    @Test
    void oneReplicaHasTheLeaseUntilItReleasesIt() {
        Runnable releaseLease = writer.find(KEY, null, true).releaseLease();
        assertThat(reader.find(KEY, null, true).releaseLease()).isNull();
        releaseLease.run();
        Await.until("the lease is free", () -> reader.find(KEY, null, true).releaseLease() != null);
    }

    @Test
    void aLoaderThatIsGoneLosesItsLease() {
        assertThat(writer.find(KEY, null, true).releaseLease()).isNotNull();
        relay.hold();
        Await.until("the lease is free", () -> reader.find(KEY, null, true).releaseLease() != null);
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
        LocalEntry copy = writer.save("old");
        relay.hold();
        Await.until("the link is down", () -> writer.store().trusts(copy, Long.MAX_VALUE / 2, 1));
        assertThat(writer.text(KEY)).isEqualTo("old");

        assertThat(writer.purge(TAG).shared()).isFalse();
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
        Await.until(
                "the writer is back", () -> writer.find(KEY, null, false).state() != CacheStore.PurgeState.NOT_ASKED);
        assertThat(redis.cli("exists", CacheScripts.entryKey(KEY))).isEqualTo("1");
        assertThat(writer.text(KEY)).isNull();
    }

    @Test
    void anEmptiedRedisCannotVerifyACopy() {
        LocalEntry copy = writer.save("old");
        assertThat(writer.find(KEY, copy, false).state()).isEqualTo(CacheStore.PurgeState.CURRENT);
        redis.cli("flushall");
        assertThat(writer.find(KEY, copy, false).state()).isEqualTo(CacheStore.PurgeState.UNKNOWN);
    }

    @Test
    void afterReloadAllNoEarlierEntryIsCurrentAndLaterOnesAre() {
        LocalEntry copy = reader.save("old");
        RedisCacheStore store = (RedisCacheStore) writer.store();
        relay.hold();
        Await.until("the link is down", () -> store.trusts(copy, Long.MAX_VALUE / 2, 1));
        Future<Boolean> hadEntries = writers.get(() -> store.reloadAll("shop"));
        relay.release();
        Await.until("Redis has heard", hadEntries::isComplete);

        assertThat(reader.find(KEY, copy, false).state()).isEqualTo(CacheStore.PurgeState.UNKNOWN);
        assertThat(writer.text(KEY)).isNull();
        reader.save("new");
        assertThat(writer.text(KEY)).isEqualTo("new");
    }

    @Test
    void anEntryWhosePurgeTagWasEvictedIsAMiss() {
        writer.save("old");
        writer.purge(TAG);
        redis.cli("del", RedisKeys.of("shop", "cache:mark:" + TAG));
        assertThat(reader.text(KEY)).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"hset KEY data nonsense", "hset KEY began soon", "set KEY text"})
    void anEntryThatCannotBeReadIsAMissAndIsReplaced(String damage) {
        writer.save("old");
        redis.cli(damage.replace("KEY", CacheScripts.entryKey(KEY)).split(" ", -1));
        CacheStore.FindResult found = reader.find(KEY, null, true);
        assertThat(found.item()).isNull();
        reader.save(KEY, "new", found.version());
        assertThat(writer.text(KEY)).isEqualTo("new");
    }

    @Test
    void everyKeyExpires() {
        writer.find(KEY, null, true);
        writer.save("old");
        writer.purge(PurgeTags.tag("shop", "blue"));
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
                    new CacheKey("shop", "scope", "/" + i, ""),
                    "x".repeat(100_000),
                    writer.begin(),
                    "Content-Encoding: br");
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
                links.get(() -> new RedisCacheStore(
                        loop,
                        links.cache(),
                        true,
                        "test",
                        new MemoryCacheStore(loop, 1 << 20),
                        SecretKeys.none(),
                        links.meters())),
                loop);
    }
}
