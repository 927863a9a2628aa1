package dev.sluice.admin.overview;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.DurationText;
import dev.sluice.status.CallGroup;
import dev.sluice.status.LenientJson;
import dev.sluice.status.ReplicaStatus;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiagnosisTest {
    private static final String HEALTHY = """
            {"replica": "a",
             "redis": {"state": {"reachable": true, "breaker": "closed", "version": "7", "memory-bytes": 1},
                       "cache": {"reachable": true, "breaker": "closed"}},
             "replicas": [{"id": "a", "state": "present"}],
             "upstreams": {"pg": {"state": "shared", "limits": [{"limit": "50/s", "count": 50, "window-ms": 1000}]},
                           "catalog": {}}}""";

    @Test
    void saysSoWhenAllIsWell() {
        assertThat(findings("{}", Map.of("pg/calls", 25L, "pg/limit:50/s", 25L)))
                .containsExactly("ok: Every partner is within its limits, and no call needs reconciling.");
    }

    @Test
    void joinsASlowRedisWithTheHeadroomThatMissesUse() {
        String headroom = """
                {"upstreams": {"catalog": {"headroom": {}}}}""";
        Map<String, Long> rates =
                new HashMap<>(Map.of("catalog/headroom-allowed-per-hour", 360_000L, "catalog/headroom-used", 96L));
        assertThat(findings(headroom, rates)).containsExactly("warning: Misses are using 96% of catalog's headroom.");
        rates.put(".redis/cache-latency-us", 80_000L);
        assertThat(findings(headroom, rates))
                .containsExactly("critical: Redis is slow and misses are using 96% of catalog's headroom.");
    }

    @Test
    void namesAProbeThatFails() {
        String failing = """
                {"upstreams": {"pg": {"headroom": {"probe-error": "No."}}}}""";
        assertThat(findings(failing, Map.of("pg/headroom-allowed-per-hour", 3600L)))
                .singleElement()
                .asString()
                .startsWith("warning: The load on pg's database cannot be read");
    }

    @Test
    void blamesWhoIsSentNotWhoIsRefused() {
        Map<String, Long> rates = Map.of(
                "pg/calls",
                400L,
                "pg/refused:rate-limited",
                300L,
                calls("export", "reports", "", ""),
                45L,
                sent("export", "reports"),
                45L,
                calls("pay", "checkout", "", ""),
                5L,
                sent("pay", "checkout"),
                5L,
                calls("pay", "checkout", "rate-limited", "50/s"),
                300L);
        assertThat(findings("{}", rates))
                .containsExactly("warning: pg refused 300 calls in the last 1 s at its limit of 50/s."
                        + " Its heaviest user is reports, with 90% of the calls sent. Affected: checkout (300).");
    }

    @Test
    void blamesOnlyTheUsersOfARoutesLimit() {
        String routeLimit = """
   {"upstreams": {"pg": {"limits": [{"limit": "5/s", "route": "pay", "count": 5, "window-ms": 1000}]}}}""";
        Map<String, Long> rates = Map.of(
                sent("export", "reports"),
                900L,
                sent("pay", "batch"),
                5L,
                calls("pay", "checkout", "rate-limited", "5/s"),
                2L);
        assertThat(findings(routeLimit, rates))
                .singleElement()
                .asString()
                .contains("limit of 5/s on pay. Its heaviest user is batch, with 100%");
    }

    @Test
    void blamesNobodyForAQuotaThatWasSpentEarlier() {
        String spent = """
   {"upstreams": {"pg": {"limits": [{"limit": "50000/h", "count": 50000, "window-ms": 3600000, "used": 49000}]}}}""";
        assertThat(findings(spent, Map.of(sent("pay", "checkout"), 1L)))
                .containsExactly("warning: pg is at 98% of 50000/h.");
    }

    @Test
    void keepsAPartnerInTroubleUntilItAnswersAnyReplica() {
        String timedOut = """
   {"upstreams": {"pg": {"breakers": [{"state": "half-open"}], "traffic": {"failure-streak":
     {"count": 240, "error": "upstream-timeout", "failed-ms-ago": 90000}}}}}""";
        String answered = """
   {"replica": "b", "upstreams": {"pg": {"breakers": [{"state": "closed"}],
     "traffic": {"failure-streak": {"answered-ms-ago": %d}}}}}""";
        assertThat(findings(Map.of(), timedOut, answered.formatted(100_000)))
                .containsExactly(
                        "critical: pg is failing. Its last 240 calls failed, the latest 90 s ago with upstream-timeout."
                                + " Its breaker lets only trial calls through, until one succeeds.");
        assertThat(findings(Map.of(), timedOut, answered.formatted(1000)))
                .singleElement()
                .asString()
                .startsWith("ok");
    }

    @Test
    void noticesAPartnerThatHangsBeforeAnyCallTimesOut() {
        String hanging = """
   {"upstreams": {"pg": {"unanswered": 40}}}""";
        long[] tenSeconds = {4, 8, 12, 16, 20, 24, 28, 32, 36, 40};
        assertThat(findings(new TimeSeries(1, 10, Map.of("pg/unanswered", tenSeconds)), hanging))
                .containsExactly("warning: pg has answered nothing for 10 s or more, and 40 calls wait for it.");
        assertThat(findings(hanging, Map.of("pg/unanswered", 40L)))
                .singleElement()
                .asString()
                .startsWith("ok");
    }

    @Test
    void knowsThatKeysInPostgresNeedNoRedis() {
        String away = """
   {"redis": {"state": {"reachable": false}}, "postgres": {"up": true, "needing-redis": [%s]}}""";
        assertThat(findings(away.formatted(""), Map.of()).get(1))
                .contains("Keyed calls go on")
                .doesNotContain("state-unavailable");
        assertThat(findings(away.formatted("\"pg\""), Map.of()).get(1)).contains("state-unavailable");
    }

    @Test
    void saysWhatEachUpstreamsCallersGetWithoutRedis() {
        String away = """
   {"redis": {"state": {"reachable": false}}, "upstreams": {"pg": {"state": "%s", "share": 0.5,
     "limits": [{"limit": "5000/h", "count": 5000, "window-ms": 3600000, "used": 5000}]}}}""";
        assertThat(findings(away.formatted("share"), Map.of()))
                .containsExactly(
                        "critical: Redis is away, so this shows only one replica, and how full the limits are is unknown.",
                        "critical: Without Redis, pg answers state-unavailable to calls with a new idempotency key."
                                + " Limited calls go on within this replica's share, 50% of each limit.",
                        "note: Calls to catalog need no Redis, and pass as usual.");
        assertThat(findings(away.formatted("unavailable"), Map.of()).get(1))
                .contains("state-unavailable to limited calls and to");
    }

    @ParameterizedTest
    @CsvSource({
        "1, 1 s",
        "119000, 119 s",
        "1800000, 30 min",
        "5400000, 1 h 30 min",
        "86400000, 24 h",
        "2592000000, 30 d"
    })
    void writesDurationsAsPeopleSayThem(long millis, String text) {
        assertThat(DurationText.of(millis)).isEqualTo(text);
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
            {"redis": {"state": {"full": true}}}                         | critical: Redis is full
            {"redis": {"cache": {"reachable": false}}}                   | warning: The cache's Redis is away
            {"redis": {"cache": {"full": true}}}                         | warning: The cache's Redis is full
            {"redis": {"state": {"denied": ["No."]}, "cache": {"denied": ["No."]}}} | note: No.
            {"redis": {"state": {"memory-bytes": 95, "maxmemory-bytes": 100}}} | warning: Redis has used 95% of its memory
            {"replicas": [{"id": "b", "state": "absent", "share": 0.5}]} | warning: Replica b has crashed or lost Redis, so 50%
            {"replicas": [{"id": "b", "state": "present"}]}              | note: Replica b did not report in time
            {"config": {"error": "Bad."}}                                | warning: The policy file was rejected
            {"upstreams": {"pg": {"breakers": [{"state": "open"}]}}}     | critical: pg is failing
            {"upstreams": {"pg": {"headroom": {}}}}                      | critical: pg's database has no headroom
            {"upstreams": {"pg": {"oauth": {"error": "No."}}}}           | critical: pg has no OAuth token
            {"upstreams": {"pg": {"oauth": {"error": "No.", "remaining-ms": 5000}}}} | warning: The OAuth token of pg cannot be renewed
            {"findings": [{"severity": "from-a-later-release", "text": "Look."}]} | warning: Look.
            """)
    void explainsOneSignalOnce(String change, String finding) {
        assertThat(findings(change, Map.of())).singleElement().asString().startsWith(finding);
    }

    @Test
    void tellsThePartnersOwnErrorsFromRefusals() {
        assertThat(findings("{}", Map.of("pg/calls", 10L, "pg/partner-errors", 4L)))
                .containsExactly("warning: pg has failed some calls. In the last 1 s, 4 of 10 calls failed: 5xx (4).");
    }

    private static String calls(String route, String caller, String error, String limit) {
        return "pg/" + StatusReadings.GROUP_CALLS + new CallGroup(route, caller, error, limit).encode();
    }

    private static String sent(String route, String caller) {
        return "pg/" + StatusReadings.GROUP_SENT + new CallGroup(route, caller, "", "").encode();
    }

    private static List<String> findings(String change, Map<String, Long> rates) {
        return findings(rates, change);
    }

    private static List<String> findings(Map<String, Long> rates, String... changes) {
        Map<String, long[]> values = new HashMap<>();
        rates.forEach((name, rate) -> values.put(name, new long[] {rate}));
        return findings(new TimeSeries(1, 1, values), changes);
    }

    /** Each change makes one replica's status out of a healthy one. */
    private static List<String> findings(TimeSeries series, String... changes) {
        List<ReplicaReport> reports = Stream.of(changes)
                .map(change -> new JsonObject(HEALTHY).mergeIn(new JsonObject(change), true))
                .map(json -> new ReplicaReport(ReplicaStatus.fromJson(new LenientJson(json)), series))
                .toList();
        var overview = new FleetOverview(
                reports,
                Map.of(
                        "pg",
                        new UpstreamFeatures(false, true, false, false),
                        "catalog",
                        new UpstreamFeatures(false, false, false, false)),
                true);
        return Diagnosis.of(overview).stream()
                .map(finding -> finding.toJson().getString("severity") + ": " + finding.text())
                .toList();
    }
}
