package dev.sluice.idempotency.index;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.store.KeyIndex;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.RedisKeyIndex;
import dev.sluice.idempotency.store.RedisRecordStore;
import dev.sluice.redis.RedisKeys;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.FixedFleet;
import dev.sluice.testing.InMemoryKeyspace;
import dev.sluice.testing.InMemoryRedis;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import java.util.List;
import org.junit.jupiter.api.Test;

class KeyIndexFollowerTest {
    private final FakeLoop loop = new FakeLoop();
    private final InMemoryKeyspace keyspace = new InMemoryKeyspace(System::currentTimeMillis);
    private final InMemoryRedis redis = new InMemoryRedis(keyspace, "run", true);
    private final RecordStore store = new RedisRecordStore("pg", loop, redis, new FixedFleet(1, redis));
    private final KeyIndex index = new RedisKeyIndex("pg", redis);
    private final KeyIndexFollower follower = new KeyIndexFollower(
            "pg",
            loop,
            store,
            index,
            new UsedKeyTable(1 << 20),
            new IndexBackfill(loop, store, index, () -> false, lapsed -> {}));

    @Test
    void missesNoKeyWhenAStaleRedisUsesAPlaceInTheFeedAgain() {
        follow();
        store("known");
        follow();
        redis.send(Request.cmd(Command.HINCRBY, RedisKeys.of("pg", "once-index"), "seq", -1));
        store("after the failover");

        follower.writeBack(true);
        follow();
        assertThat(follower.find("after the failover")).isPresent();
    }

    @Test
    void listsAgainWhatAnEvictionHasUnlisted() {
        follow();
        store("of a dead replica");
        keyspace.delete(RedisKeys.of("pg", "once-unknown"));

        follower.writeBack(true);
        follow();
        assertThat(store.unknownIds(0, 10).result()).containsExactly("of a dead replica");
    }

    @Test
    void scansAnIndexThatWasMadeAnewThoughItsSeatSawNoLoss() {
        follow();
        follow();
        store("of a dead replica");
        keyspace.delete(RedisKeys.of("pg", "once-unknown"));
        keyspace.delete(RedisKeys.of("pg", "once-index"));

        follow();
        assertThat(store.unknownIds(0, 10).result()).containsExactly("of a dead replica");
    }

    private void store(String id) {
        store.merge(List.of(KeyFixtures.record("pg", id, KeyPhase.UNKNOWN, 1, 0, KeyFixtures.DAY)));
        loop.advance(100);
    }

    private void follow() {
        follower.catchUp();
        loop.advance(100);
    }
}
