package dev.sluice.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cluster.roster.Roster;
import dev.sluice.core.Clock;
import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Partner;
import dev.sluice.testing.RedisServer;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A replica purges an entry during an outage and is killed. Redis then returns with the entry. */
class LostPurgesIT {
    @AutoClose
    private final Partner origin =
            new Partner(call -> call.reply(200, UUID.randomUUID().toString()));

    @AutoClose
    private final RedisServer redis = new RedisServer("--appendonly", "yes", "--appendfsync", "always");

    @AutoClose
    private final Gateway purger = replica();

    @AutoClose
    private final Gateway other = replica();

    @Test
    void aSurvivorReloadsTheEntry() {
        Gateway.startAll(purger, other);
        String old = cacheInRedis();
        assertThat(other.get("/shop/prices").text()).isEqualTo(old);
        redis.freeze();
        Await.until("it has lost Redis", () -> other.log().contains("has lost Redis"));
        purgeAndKill();
        redis.thaw();
        assertReloaded(old);
    }

    @Test
    void aSuccessorReloadsTheEntry() {
        purger.start();
        String old = cacheInRedis();
        redis.kill();
        long killedAt = Clock.SYSTEM.millis();
        purgeAndKill();
        redis.start();
        Await.until(
                "the seat has been silent for two leases", () -> Clock.SYSTEM.millis() > killedAt + 2 * Roster.LEASE);
        other.start();
        assertReloaded(old);
    }

    private String cacheInRedis() {
        String text = purger.get("/shop/prices").text();
        Await.until("Redis has it", () -> redis.cli("keys", "*:cache:entry:*").contains("entry"));
        return text;
    }

    private void purgeAndKill() {
        Await.until("it has lost Redis", () -> purger.log().contains("has lost Redis"));
        assertThat(purger.admin("POST", "/admin/upstreams/shop/purge")
                        .json("{\"path\": \"/prices\"}")
                        .send()
                        .json()
                        .getBoolean("shared"))
                .isFalse();
        purger.kill();
    }

    private void assertReloaded(String old) {
        Await.until("it has noticed", () -> other.log().contains(purger.id() + " ended while Redis was away"));
        Await.until("the entry is new", () -> !other.get("/shop/prices").text().equals(old));
    }

    private Gateway replica() {
        return new Gateway("""
                upstreams:
                  shop:
                    url: %s
                    routes: [{match: GET /prices, cache: {ttl: 1h}}]
                """.formatted(origin.url())).redis(redis.url()).env("SLUICE_REDIS_DEADLINE", "1s");
    }
}
