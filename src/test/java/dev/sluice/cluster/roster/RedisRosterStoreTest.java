package dev.sluice.cluster.roster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.cluster.recovery.EpochFence;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.testing.Await;
import dev.sluice.testing.ClockedLink;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import io.vertx.core.json.JsonObject;
import io.vertx.redis.client.Response;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RedisRosterStoreTest extends RosterStoreContract {
    private static final String KEY = "sluice:v1:{pg}:seats";
    private static final LuaScript CLAIM = LuaScript.of("return redis.call('SET', KEYS[1], ARGV[1])");

    @AutoClose
    private static final RedisServer REDIS = new RedisServer();

    @AutoClose
    private static final TestLinks LINKS = new TestLinks(REDIS);

    private final RedisLink link = new ClockedLink(LINKS, () -> now);

    @Override
    RosterStore emptyStore() {
        REDIS.cli("flushall");
        return new RedisRosterStore(link, "pg");
    }

    @Test
    void theRosterExpires() {
        assertThat(Long.parseLong(REDIS.cli("pttl", KEY))).isPositive();
    }

    @Test
    void staysClosedOnAServerThatDidNotWriteTheRoster() {
        beat(A, roster, null);
        REDIS.cli("hset", KEY, "run", "another");

        assertThat(beat(B, roster, null).open()).isFalse();
    }

    @Test
    void withoutInfoARestartThatKeptTheRosterIsStillALoss() {
        try (var server = new RedisServer();
                var links = new TestLinks(server)) {
            server.cli("acl", "setuser", "default", "-info");
            store = new RedisRosterStore(new ClockedLink(links, () -> now), "pg");
            RosterEditor editor = RosterEditor.founding("e1", beat(A, null, null), false);
            editor.join(A, 0);
            Roster first = beat(A, null, editor.build()).roster();
            assertThat(beat(A, first, null).open()).isTrue();

            // Another process that has the very same data stands for the restarted one.
            assertThat(server.cli("migrate", "127.0.0.1", "" + REDIS.port(), KEY, "0", "10000", "copy", "replace"))
                    .isEqualTo("OK");
            REDIS.cli("acl", "setuser", "default", "-info");
            store = new RedisRosterStore(link, "pg");
            RosterStore.Reply reply = beat(A, first, null);

            assertThat(reply.damaged()).isTrue();
            assertThat(reply.open()).isFalse();
            assertThatThrownBy(() -> claim("e1", now)).isInstanceOf(RedisNotReady.class);
        } finally {
            REDIS.cli("acl", "setuser", "default", "+info");
        }
    }

    @Test
    void aFullRedisStillTakesHeartbeats() {
        REDIS.cli("config", "set", "maxmemory", "1");
        try {
            beat(A, roster, null);
            assertThat(beat(B, roster, null).open()).isTrue();
        } finally {
            REDIS.cli("config", "set", "maxmemory", "0");
        }
    }

    @Test
    void aClaimRunsWithItsOwnKeysAndArguments() {
        claim("e1", now);

        assertThat(REDIS.cli("get", "{pg}claimed")).isEqualTo("mine");
    }

    @Test
    void aClaimThatWasHeldUpOrIsOfAnotherEpochDoesNotRun() {
        assertThatThrownBy(() -> claim("e1", now - 1)).isInstanceOf(RedisNotReady.class);
        assertThatThrownBy(() -> claim("e0", now)).isInstanceOf(RedisNotReady.class);
        assertThat(REDIS.cli("exists", "{pg}claimed")).isEqualTo("0");
    }

    @Test
    void opensARosterAsTheFirstReleaseStoredIt() {
        String stored = """
                {"epoch":"e9","version":4,"barrier":3,"run":"r","evictions":"0","informed":true,"hold-until":10,\
                "patient-until":20,"orphans":6,"gap":{"tickets":7,"from":1,"to":2,"lost":true},\
                "members":[{"id":"a","incarnation":"a1","address":"127.0.0.1:1","state":"ABSENT","tickets":1,"since":5}],\
                "estates":[{"tickets":8,"from":3,"to":4,"lost":false}],"pauses":{"*":[11,12]},"resumed-at":9}""";
        REDIS.cli("hset", KEY, "epoch", "e9", "version", "4", "roster", stored);
        Roster expected = new Roster(
                "e9",
                4,
                3,
                new RedisInstance("r", "0"),
                true,
                new RecoveryState(10, 20, new ShareSet(6), new OrphanedGrants(new ShareSet(7), 1, 2, true)),
                List.of(new RosterMember(A, RosterMember.State.ABSENT, new ShareSet(1), 5)),
                List.of(new OrphanedGrants(new ShareSet(8), 3, 4, false)),
                new JsonObject("{\"pauses\":{\"*\":[11,12]},\"resumed-at\":9}"));

        assertThat(beat(A, null, null).roster()).isEqualTo(expected);
        assertThat(RosterJson.write(expected)).isEqualTo(stored);
    }

    private Response claim(String epoch, long deadline) {
        return Await.result(
                new EpochFence().run(link, "pg", epoch, deadline, CLAIM, List.of("{pg}claimed"), List.of("mine")));
    }
}
