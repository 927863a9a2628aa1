package dev.sluice.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Priority;
import dev.sluice.core.Problem;
import io.vertx.core.json.JsonObject;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class StalenessTest {
    private final CacheRig rig =
            CacheRig.caching("ttl: 10s, jitter: 0%, stale-while-revalidate: 5s, stale-if-error: 60s");

    @Test
    void aStaleCopyServesWhileOneRefreshRunsAtLowPriority() {
        rig.get("/a");
        rig.holds().pass(11_000);
        for (int i = 0; i < 3; i++) {
            assertThat(rig.get("/a").text()).isEqualTo("v1");
            rig.pass(600);
        }
        assertThat(rig.get("/a").cacheStatus()).isEqualTo("sluice; hit; ttl=-3; detail=l1");
        assertThat(rig.sent).hasSize(2);
        assertThat(rig.last().call().priority()).isEqualTo(Priority.LOW);
        assertThat(rig.last().call().miss()).isTrue();

        rig.last().reply(200, "new");
        assertThat(rig.get("/a").text()).isEqualTo("new");
        assertThat(rig.reported)
                .singleElement()
                .matches(call -> call.miss() && call.trace().writes() == 1);
        assertThat(rig.meters.get("sluice.cache.stale.age").timer().count()).isEqualTo(4);
    }

    @Test
    void pastStaleWhileRevalidateTheCallerWaits() {
        rig.get("/a");
        rig.pass(15_000);
        assertThat(rig.get("/a").text()).isEqualTo("v2");
    }

    @Test
    void aFailingRefreshIsCountedAndNotRepeatedAtEveryHit() {
        rig.get("/a");
        rig.answers(503).pass(11_000);
        for (int i = 0; i < 100; i++) {
            assertThat(rig.get("/a").text()).isEqualTo("v1");
        }
        assertThat(rig.sent).hasSize(2);
        assertThat(rig.meters.get("sluice.cache.refresh.failures").counter().count())
                .isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource(
            names = {
                "NO_HEADROOM",
                "RATE_LIMITED",
                "UPSTREAM_PAUSED",
                "CIRCUIT_OPEN",
                "UPSTREAM_TIMEOUT",
                "UPSTREAM_UNREACHABLE"
            })
    void aCopyStandsInForARefusalUntilStaleIfErrorEnds(Problem problem) {
        rig.get("/a");
        rig.refuses(problem).pass(69_999);
        assertThat(rig.get("/a").cacheStatus()).endsWith("ttl=-60; detail=" + problem.code());
        rig.pass(1);
        assertThat(rig.get("/a").text()).isEqualTo(problem.code());
    }

    @ParameterizedTest
    @CsvSource({"500,200", "502,200", "503,200", "504,200", "400,400", "501,501"})
    void aCopyStandsInForTheOriginsErrors(int error, int status) {
        rig.get("/a");
        rig.answers(error).pass(20_000);
        assertThat(rig.get("/a").status()).isEqualTo(status);
    }

    @ParameterizedTest
    @ValueSource(ints = {401, 403, 404, 410})
    void whatIsGoneOrForbiddenDoesNotComeBackInAnOutage(int status) {
        rig.get("/a");
        rig.answers(status).pass(20_000);
        assertThat(rig.get("/a").status()).isEqualTo(status);
        assertThat(rig.answers(503).get("/a").status()).isEqualTo(503);
    }

    @Test
    void anAnswerMayBringItsOwnWindows() {
        CacheRig own = CacheRig.caching("");
        own.answers(200, "Cache-Control: max-age=1, stale-while-revalidate=2, stale-if-error=9")
                .get("/a");
        own.holds().pass(2500);
        assertThat(own.get("/a").text()).isEqualTo("v1");
        own.last().reply(500, "");
        own.answers(500).pass(7000);
        assertThat(own.get("/a").text()).isEqualTo("v1");
        own.pass(500);
        assertThat(own.get("/a").status()).isEqualTo(500);
    }

    @Test
    void ttlOverridesFreshnessButNotWhatMayBeStored() {
        rig.answers(200, "Cache-Control: max-age=0").get("/a");
        assertThat(rig.get("/a").text()).isEqualTo("v1");
        rig.answers(200, "Cache-Control: no-store").get("/b");
        assertThat(rig.get("/b").text()).isEqualTo("v3");
        rig.answers(404).get("/c");
        assertThat(rig.get("/c").text()).isEqualTo("v5");
    }

    @Test
    void jitterOnlyShortensAndSpreadsTheExpiries() {
        CacheRig spread = CacheRig.caching("ttl: 100s, jitter: 20%");
        Set<Integer> ttls = new TreeSet<>();
        for (int i = 0; i < 300; i++) {
            spread.get("/" + i);
            ttls.add(Integer.valueOf(spread.get("/" + i).cacheStatus().replaceAll(".*ttl=(\\d+).*", "$1")));
        }
        assertThat(ttls).hasSizeGreaterThan(10).allMatch(ttl -> ttl >= 80 && ttl <= 100);
    }

    @Test
    void aHotEntryIsRefreshedBeforeItIsStale() {
        rig.get("/a");
        for (int i = 0; i < 6000; i++) {
            rig.pass(5);
            assertThat(rig.get("/a").cacheStatus()).contains("hit").doesNotContain("ttl=-");
        }
        assertThat(rig.sent).hasSize(4);
    }

    @Test
    void aReloadKeepsTheEntriesAndAppliesTheNewTtl() {
        rig.get("/a");
        rig.load(CacheRig.route("ttl: 1h"));
        rig.pass(60_000);
        assertThat(rig.get("/a").text()).isEqualTo("v1");
        rig.load(CacheRig.route("ttl: 30s"));
        assertThat(rig.get("/a").text()).isEqualTo("v2");
    }

    @Test
    void theStatusTellsTheHitRateAndTheAmplification() {
        for (int i = 0; i < 20; i++) {
            rig.get("/a");
        }
        rig.pass(1000);
        JsonObject cache = rig.caches.report().toJson();

        assertThat(cache.getDouble("hit-rate")).isEqualTo(0.95);
        assertThat(cache.getDouble("amplification")).isEqualTo(20);

        rig.load("routes: []");
        assertThat(rig.meters.find("sluice.cache.reads").meters()).isEmpty();
    }
}
