package dev.sluice.admin.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.redis.RedisNotReady;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.LossyLink;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SignInsTest {
    private static final long MINUTE = 60_000;

    @AutoClose
    private static final RedisServer redis = new RedisServer();

    @AutoClose
    private static final TestLinks links = new TestLinks(redis);

    private final FakeLoop loop = new FakeLoop();

    private final class Replica {
        final LossyLink link = new LossyLink(links.state());
        final SignIns signIns;
        final AdminIdentity who;

        Replica(boolean shared, String token) {
            who = new AdminIdentity(null, false, token);
            signIns = new SignIns(shared ? link : null, loop);
        }

        Replica(boolean shared) {
            this(shared, "token");
        }

        String makeLink() {
            return links.await(() -> signIns.makeLink(who));
        }

        Optional<String> redeem(String secret) {
            return links.await(() -> signIns.redeem(who, secret, "ops.example"));
        }

        String signIn() {
            return redeem(makeLink()).orElseThrow();
        }

        boolean admits(String cookie) {
            return links.await(() -> signIns.renew(who, cookie, "ops.example"));
        }
    }

    @BeforeEach
    void empty() {
        redis.cli("flushall");
    }

    @ParameterizedTest(name = "in Redis: {0}")
    @ValueSource(booleans = {false, true})
    void aLinkWorksOnceAndItsSignInOnlyForThatHostUntilSignOut(boolean shared) {
        Replica replica = new Replica(shared);
        String link = replica.makeLink();
        String cookie = replica.redeem(link).orElseThrow();

        assertThat(replica.redeem(link)).isEmpty();
        assertThat(replica.redeem(cookie)).isEmpty();
        assertThat(replica.admits(link)).isFalse();
        assertThat(links.await(() -> replica.signIns.renew(replica.who, cookie, "rebound.example")))
                .isFalse();
        assertThat(replica.admits(cookie)).isTrue();

        links.await(() -> replica.signIns.end(replica.who, cookie));
        assertThat(replica.admits(cookie)).isFalse();
    }

    @Test
    void inMemoryALinkExpiresAndASignInSlides() {
        Replica replica = new Replica(false);
        String link = replica.makeLink();
        String cookie = replica.signIn();
        for (int i = 0; i < 3; i++) {
            loop.advance(29 * MINUTE);
            assertThat(replica.admits(cookie)).isTrue();
        }
        assertThat(replica.redeem(link)).isEmpty();

        loop.advance(30 * MINUTE);
        assertThat(replica.admits(cookie)).isFalse();
    }

    @Test
    void inRedisASignInIsAHashThatSlidesAndIsGoodOnEveryReplica() {
        Replica other = new Replica(true);
        String cookie = other.redeem(new Replica(true).makeLink()).orElseThrow();
        String key = redis.cli("keys", "*");
        assertThat(key).doesNotContain(cookie);
        assertThat(key).startsWith("sluice:v1:{.sluice}:sign-in:");
        assertThat(redis.cli("hkeys", key).lines()).containsExactlyInAnyOrder("host", "opened");

        redis.cli("expire", key, "60");
        assertThat(new Replica(true).admits(cookie)).isTrue();
        assertThat(Long.parseLong(redis.cli("ttl", key))).isBetween(1700L, 1800L);
        assertThat(links.await(() -> new Replica(true).signIns.renew(other.who, cookie, "rebound.example")))
                .isFalse();
        assertThat(new Replica(true, "rotated").admits(cookie)).isFalse();

        redis.cli("del", key);
        assertThat(other.admits(cookie)).isFalse();
    }

    @Test
    void whileRedisIsAwayAReplicaHonoursTheSignInsThatItHasSeen() {
        Replica home = new Replica(true);
        Replica stranger = new Replica(true);
        String cookie = home.signIn();
        home.link.goAway();
        stranger.link.goAway();

        assertThat(home.admits(cookie)).isTrue();
        assertThatThrownBy(() -> stranger.admits(cookie)).isInstanceOf(RedisNotReady.class);
    }

    @Test
    void aSignInOpenedDuringAnOutageIsSharedAfterIt() {
        Replica replica = new Replica(true);
        replica.link.goAway();
        String cookie = replica.signIn();
        assertThat(replica.admits(cookie)).isTrue();

        replica.link.reconnect();
        assertThat(replica.admits(cookie)).isTrue();
        assertThat(new Replica(true).admits(cookie)).isTrue();
    }

    @Test
    void aLinkWhoseReplyWasLostStillWorksOnlyOnce() {
        Replica replica = new Replica(true);
        replica.link.loseReplies();
        String link = replica.makeLink();
        replica.link.reconnect();

        assertThat(replica.redeem(link)).isPresent();
        assertThat(new Replica(true).redeem(link)).isEmpty();
    }

    @Test
    void aSignOutDuringAnOutageReachesRedisAfterIt() {
        Replica replica = new Replica(true);
        String cookie = replica.signIn();
        replica.link.goAway();
        links.await(() -> replica.signIns.end(replica.who, cookie));
        replica.link.reconnect();
        assertThat(replica.admits(cookie)).isFalse();

        links.get(() -> {
            loop.advance(1000);
            return null;
        });
        assertThat(new Replica(true).admits(cookie)).isFalse();
    }
}
