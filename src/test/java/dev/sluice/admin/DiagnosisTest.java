package dev.sluice.admin;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiagnosisTest {
    private static final String HEALTHY = """
            {"redis": {"state": {"reachable": true, "breaker": "closed", "memory-bytes": 1, "maxmemory-bytes": 0},
                       "cache": {"reachable": true, "breaker": "closed"}},
             "replicas": [{"id": "a", "state": "present", "reporting": true, "policy-hash": "1"}],
             "upstreams": {"pg": {"tightest": {"label": "50/s", "part": 0.5}}, "catalog": {}}}""";

    @Test
    void saysSoWhenAllIsWell() {
        assertThat(findings("{}", Map.of("pg/calls", 25L)))
                .containsExactly("ok: Every partner is within its limits, and no call needs reconciling.");
    }

    @Test
    void joinsASlowRedisWithTheHeadroomThatMissesUse() {
        String nearlySpent = """
                {"upstreams": {"catalog": {"headroom": {"allowed": 100, "part": 0.96}}}}""";

        assertThat(findings(nearlySpent, Map.of(".redis/cache-latency-us", 80_000L)))
                .containsExactly("critical: Redis is slow and misses are using 96% of catalog's headroom.");
        assertThat(findings(nearlySpent, Map.of()))
                .containsExactly("warning: Misses are using 96% of catalog's headroom.");
    }

    @Test
    void namesWhoIsUsingUpALimit() {
        String full = """
                {"upstreams": {"pg": {"waiting": 12, "tightest": {"part": 1}}}}""";
        Map<String, Long> rates = Map.of(
                "pg/calls", 100L, "pg/refused:rate-limited", 50L, "pg/caller:reports", 75L, "pg/caller:checkout", 25L);

        assertThat(findings(full, rates))
                .containsExactly("warning: pg is at 100% of 50/s, with 12 waiting. Sluice refuses 50% of its calls,"
                        + " mostly as rate-limited. Its busiest caller is reports, with 75%.");
    }

    @Test
    void putsAPaymentToReconcileFirst() {
        String both = """
                {"upstreams": {"pg": {"pause": {"remaining-ms": 1800000}}, "catalog": {"unknown-outcomes": 2}}}""";

        assertThat(findings(both, Map.of()))
                .containsExactly(
                        "critical: 2 calls to catalog have an unknown outcome to reconcile.",
                        "warning: pg is paused for another 30 min.");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {"redis": {"state": {"reachable": false}}}                  | critical: Redis is away, so this page shows only this
            {"redis": {"state": {"breaker": "open"}}}                   | critical: Redis is away
            {"redis": {"cache": {"reachable": false}}}                  | warning: The cache's Redis is away
            {"redis": {"state": {"memory-bytes": 95, "maxmemory-bytes": 100}}} | warning: Redis has used 95% of its memory
            {"replicas": [{"id": "b", "state": "absent", "share": 0.5}]} | warning: Replica b has crashed or lost Redis, so 50%
            {"replicas": [{"id": "b", "state": "present"}]}             | note: Replica b did not report in time
            {"upstreams": {"pg": {"breaker": "open"}}}                  | critical: pg is failing
            {"upstreams": {"pg": {"headroom": {"allowed": 0, "part": 1}}}} | critical: pg's database has no headroom
            {"upstreams": {"pg": {"headroom": {"probe-error": "No."}}}} | warning: The load on pg's database cannot be read
            """)
    void explainsOneSignalOnce(String change, String finding) {
        assertThat(findings(change, Map.of())).singleElement().asString().startsWith(finding);
    }

    @Test
    void tellsThePartnersOwnErrorsFromRefusals() {
        assertThat(findings("{}", Map.of("pg/calls", 10L, "pg/partner-errors", 4L)))
                .containsExactly("warning: pg itself answers 40% of its calls with a 5xx.");
    }

    private static List<String> findings(String change, Map<String, Long> rates) {
        JsonObject overview = new JsonObject(HEALTHY).mergeIn(new JsonObject(change), true);
        Map<String, long[]> values = new HashMap<>();
        rates.forEach((name, rate) -> values.put(name, new long[] {rate}));
        return new Node(new Diagnosis(new Node(overview), new Series(1, 1, values)).findings())
                .items().stream()
                        .map(finding -> finding.at("severity").text() + ": "
                                + finding.at("text").text())
                        .toList();
    }
}
