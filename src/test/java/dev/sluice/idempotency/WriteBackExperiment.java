package dev.sluice.idempotency;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Digest;
import dev.sluice.core.Loop;
import dev.sluice.idempotency.index.IndexBackfill;
import dev.sluice.idempotency.index.KeyIndexFollower;
import dev.sluice.idempotency.index.UsedKeyTable;
import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.UsedKey;
import dev.sluice.idempotency.store.BoundedRecords;
import dev.sluice.idempotency.store.KeyIndex;
import dev.sluice.idempotency.store.RecordJournal;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.RedisKeyIndex;
import dev.sluice.idempotency.store.RedisRecordStore;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.client.LinkSettings;
import dev.sluice.testing.FixedFleet;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import io.vertx.core.Future;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * Times the write-back of 100,000 records and of a million ids to an emptied Redis that is 30 ms away. It judges by the
 * clock, so it runs only by name: {@code mvn test -Dtest=WriteBackExperiment}.
 */
class WriteBackExperiment {
    private static final long ROUND_TRIP_MILLIS = 30;

    @AutoClose
    private final RedisServer redis = new RedisServer();

    @AutoClose
    private final TestLinks links = new TestLinks(redis, new LinkSettings(200, 0.5, 20, 500));

    private final Loop loop = links.coordinator();
    private final RedisLink link = distant(links.state());
    private final RecordStore store = new RedisRecordStore("pg", loop, link, new FixedFleet(1, link));

    @Test
    void aHundredThousandRecordsTakeUnderThreeSeconds() {
        BoundedRecords copies = new BoundedRecords(loop, 128 << 20);
        for (int i = 0; i < 100_000; i++) {
            copies.put(KeyFixtures.record(
                    "pg", Digest.of("" + i), KeyPhase.ANSWERED, store.now(), 200, loop.millis() + KeyFixtures.DAY));
        }
        RecordJournal journal = new RecordJournal("pg", loop, store, copies);
        assertThat(time("100,000 records", () -> journal.writeBack(true))).isLessThan(3000);
        assertThat(redis.cli("hget", "sluice:v1:{pg}:once-index", "seq")).isEqualTo("100000");
    }

    @Test
    void aMillionIdsTakeUnderTenSeconds() {
        KeyIndex index = new RedisKeyIndex("pg", link);
        KeyIndex near = new RedisKeyIndex("pg", links.state());
        SplittableRandom random = new SplittableRandom(1);
        for (int batch = 0; batch < 1000; batch++) {
            List<UsedKey> keys = random.longs(1000)
                    .mapToObj(hash -> new UsedKey(hash, store.now() * 4 + 3, store.now() / 1000 + 86_400))
                    .toList();
            links.await(() -> near.add(keys));
        }
        UsedKeyTable table = new UsedKeyTable(32 << 20);
        var backfill = new IndexBackfill(loop, store, index, () -> false, lapsed -> {});
        time(
                "loading a million ids nearby",
                () -> new KeyIndexFollower("pg", loop, store, near, table, backfill).writeBack(false));
        System.out.println(table.size() + " ids take " + table.bytes() / 1024 + " KiB here, and Redis has "
                + redis.cli("memory", "usage", "sluice:v1:{pg}:once-index") + " bytes");
        redis.cli("flushall", "async");
        assertThat(time(
                        "a million ids",
                        () -> new KeyIndexFollower("pg", loop, store, index, table, backfill).writeBack(true)))
                .isLessThan(10_000);
    }

    private long time(String what, Supplier<Future<Void>> work) {
        long began = loop.millis();
        links.await(work);
        System.out.println(what + ": " + (loop.millis() - began) + " ms");
        return loop.millis() - began;
    }

    /** Delays every script's reply. */
    private RedisLink distant(RedisLink near) {
        return (RedisLink) Proxy.newProxyInstance(
                RedisLink.class.getClassLoader(), new Class<?>[] {RedisLink.class}, (self, method, arguments) -> {
                    Object result = method.invoke(near, arguments);
                    return result instanceof Future<?> reply
                            ? reply.compose(value ->
                                    Future.future(late -> loop.schedule(ROUND_TRIP_MILLIS, () -> late.complete(value))))
                            : result;
                });
    }
}
