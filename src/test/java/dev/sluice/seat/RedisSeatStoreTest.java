package dev.sluice.seat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.redis.Link;
import dev.sluice.redis.Script;
import dev.sluice.redis.Unsettled;
import dev.sluice.testing.Await;
import dev.sluice.testing.ClockedLink;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import io.vertx.redis.client.Response;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RedisSeatStoreTest extends SeatStoreContract {
    private static final String KEY = "sluice:v1:{pg}:seats";
    private static final Script CLAIM = Script.of("return redis.call('SET', KEYS[1], ARGV[1])");

    @AutoClose
    private static final RedisServer REDIS = new RedisServer();

    @AutoClose
    private static final TestLinks LINKS = new TestLinks(REDIS);

    private final Link link = new ClockedLink(LINKS, () -> now);

    @Override
    SeatStore emptyStore() {
        REDIS.cli("flushall");
        return new RedisSeatStore(link, "pg");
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
    void aClaimRunsWithItsOwnKeysAndArguments() {
        claim("e1", now);

        assertThat(REDIS.cli("get", "{pg}claimed")).isEqualTo("mine");
    }

    @Test
    void aClaimThatWasHeldUpOrIsOfAnotherEpochDoesNotRun() {
        assertThatThrownBy(() -> claim("e1", now - 1)).isInstanceOf(Unsettled.class);
        assertThatThrownBy(() -> claim("e0", now)).isInstanceOf(Unsettled.class);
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
                new Server("r", "0"),
                true,
                new Recovery(10, 20, new Tickets(6), new Estate(new Tickets(7), 1, 2, true)),
                List.of(new Member(A, Member.State.ABSENT, new Tickets(1), 5)),
                List.of(new Estate(new Tickets(8), 3, 4, false)),
                new PauseBook(Map.of("*", new PauseBook.Pause(11, 12)), 9));

        assertThat(beat(A, null, null).roster()).isEqualTo(expected);
        assertThat(RosterJson.write(expected)).isEqualTo(stored);
    }

    private Response claim(String epoch, long deadline) {
        return Await.result(
                new Fence().run(link, "pg", epoch, deadline, CLAIM, List.of("{pg}claimed"), List.of("mine")));
    }
}
