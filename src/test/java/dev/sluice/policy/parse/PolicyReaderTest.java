package dev.sluice.policy.parse;

import static dev.sluice.policy.parse.SamplePolicies.upstream;
import static dev.sluice.policy.parse.SamplePolicies.withUpstream;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Priority;
import dev.sluice.policy.match.AnswerMatch;
import dev.sluice.policy.match.AnswerMatches;
import dev.sluice.policy.model.BreakerSettings;
import dev.sluice.policy.model.CacheSettings;
import dev.sluice.policy.model.Caller;
import dev.sluice.policy.model.HeadroomSettings;
import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.model.Limit;
import dev.sluice.policy.model.PauseRule;
import dev.sluice.policy.model.Policy;
import dev.sluice.policy.model.Quota;
import dev.sluice.policy.model.Rate;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Secret;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.select.Template;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PolicyReaderTest {

    @Test
    void fillsInEveryDefault() {
        Upstream pg = upstream("routes: [{match: /a, cache: on}, {match: /b, idempotency: {}}]");

        assertThat(pg.quota()).isEqualTo(new Quota(List.of(), 0, 0, 10_000, Duration.ofMillis(500), true, null, null));
        assertThat(pg.maxBody()).isEqualTo(10 << 20);
        assertThat(pg.endpoint().connectTimeout()).hasSeconds(5);
        assertThat(pg.allRoutes()).extracting(Route::name).containsExactly("/a", "/b", "unmatched");
        assertThat(pg.allRoutes()).allSatisfy(route -> {
            assertThat(route.maxWait()).hasSeconds(5);
            assertThat(route.timeout()).hasSeconds(60);
            assertThat(route.retries()).isEqualTo(1);
            assertThat(route.cost()).isEqualTo(1);
            assertThat(route.priority()).isEqualTo(Priority.NORMAL);
            assertThat(route.breaker()).isEqualTo(new BreakerSettings(0.5, 20, Duration.ofSeconds(10), false));
        });
        assertThat(pg.routes().get(0).cache())
                .isEqualTo(new CacheSettings(
                        null,
                        null,
                        null,
                        0.1,
                        Duration.ofSeconds(2),
                        1 << 20,
                        List.of(),
                        false,
                        false,
                        null,
                        List.of()));
        assertThat(pg.routes().get(1).idempotency())
                .isEqualTo(new IdempotencySettings(
                        Selectors.parse("header:Idempotency-Key"),
                        false,
                        null,
                        Duration.ofHours(24),
                        AnswerMatches.ofStatus(401, 429),
                        AnswerMatches.ofStatus(500, 502, 503, 504),
                        List.of(),
                        false,
                        null,
                        null,
                        Template.parse("{key}"),
                        true,
                        Duration.ofSeconds(60),
                        null));
    }

    @Test
    void routesInheritWhatTheyDoNotSet() {
        Upstream pg = upstream("""
                timeout: 3s
                breaker: {calls: 7}
                unmatched: refuse
                routes:
                  - {match: /a}
                  - {match: /b, timeout: 9s, breaker: {open-for: 1s}}
                  - {match: /c, breaker: off}
                """);

        assertThat(pg.fallback()).isNull();
        assertThat(pg.routes()).extracting(route -> route.timeout().toSeconds()).containsExactly(3L, 9L, 3L);
        assertThat(pg.routes())
                .extracting(Route::breaker)
                .containsExactly(
                        new BreakerSettings(0.5, 7, Duration.ofSeconds(10), false),
                        new BreakerSettings(0.5, 7, Duration.ofSeconds(1), true),
                        null);
    }

    @Test
    void readsLimitsPausesAndHeadroom() {
        Upstream pg = upstream("""
                limits:
                  - {rate: 9/month, per: "header: Merchant-Id", window: Fixed, zone: Asia/Seoul, spread: yes, shadow: true}
                pause-on:
                  - {status: [403, 429], header: "Left: 0", until-header: Reset, for: 30min}
                headroom: {capacity: 2000/s, load: 51000/min, queries-per-call: 1.5}
                """);

        assertThat(pg.quota().limits())
                .containsExactly(new Limit(
                        new Rate(9, Duration.ofDays(31), true, "9/month"),
                        new Selectors.Header("merchant-id"),
                        ZoneId.of("Asia/Seoul"),
                        true,
                        true,
                        null));
        assertThat(pg.pauseOn())
                .containsExactly(new PauseRule(
                        new AnswerMatch(Set.of(403, 429), new AnswerMatch.HeaderCondition("Left", "0"), null, Map.of()),
                        null,
                        false,
                        "Reset",
                        Duration.ofMinutes(30)));
        assertThat(pg.headroom())
                .isEqualTo(new HeadroomSettings(RateParser.parse("2000/s"), new HeadroomSettings.Fixed(850), 1.5));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            3 / Minute        | 3/min     | 60000
            3/m               | 3/min     | 60000
            3 per 1 min       | 3/min     | 60000
            150 / 5 SECONDS   | 150/5s    | 5000
            100,000/d         | 100000/day| 86400000
            1/1.50s           | 1/1.5s    | 1500
            """)
    void aRateHasOneSpelling(String typed, String plain, long millis) {
        assertThat(RateParser.parse(typed).text()).isEqualTo(plain);
        assertThat(RateParser.parse(typed).window()).hasMillis(millis);
    }

    @Test
    void anotherOAuthClientIsAnotherCredential() {
        String oauth = "oauth: {url: 'https://pg.example/token', client-id: %s, client-secret: s, renew-gap: %s}";

        assertThat(upstream(oauth.formatted("a", "1s")).endpoint().credentials())
                .isEqualTo(upstream(oauth.formatted("a", "2s")).endpoint().credentials())
                .isNotEqualTo(upstream(oauth.formatted("b", "1s")).endpoint().credentials());
    }

    @Test
    void textStaysAsTyped() {
        Upstream pg = upstream("headers: {A: 0012345, B: NO, C: 1e3, D: null, E: 2024-01-01, F: '$${HOME} $5'}");

        assertThat(pg.endpoint().headers().values())
                .extracting(Secret::reveal)
                .containsExactly("0012345", "NO", "1e3", "null", "2024-01-01", "${HOME} $5");
    }

    @Test
    void aFileMeansTheSameHoweverItWasSaved() {
        String clean = withUpstream("limits:\n  - 3/min\nheaders:\n  A: 'b'");
        List<String> saved = List.of(
                "\ufeff" + clean.replace("\n", "\r\n"),
                "# 결제 대행사 설정\n" + clean.replace("3/min", "3 / Minute # 분당 세 번"),
                "---\n" + clean.replace(": ", ":\t").replace("- ", "-\t").replace("\n", "\t\n\t\n\t# note\n"),
                "#" + "🙂".repeat(3000) + "\n# " + "🙂".repeat(3000) + "\n" + clean.strip());

        assertThat(saved)
                .allSatisfy(text -> assertThat(PolicyReader.parse(text).upstreams())
                        .isEqualTo(PolicyReader.parse(clean).upstreams()));
    }

    @Test
    void aliasesAndMergesShareSettings() {
        Policy policy = PolicyReader.parse("""
                upstreams:
                  live: &live {url: "https://live.example/v1/", timeout: 3s}
                  test: {<<: *live, url: "HTTP://test.example"}
                """);

        assertThat(policy.upstreams().values())
                .extracting(
                        each -> each.endpoint().url() + " " + each.fallback().timeout())
                .containsExactly("https://live.example/v1 PT3S", "http://test.example PT3S");
    }

    @Test
    void aCallerWithoutAListMayUseEveryUpstream() {
        Policy policy = PolicyReader.parse("""
                callers:
                  all: {token: [old, new]}
                  one: {token: t, upstreams: b}
                upstreams: {a: {url: "http://a"}, b: {url: "http://b"}}
                """);

        assertThat(policy.callers().values())
                .containsExactly(
                        new Caller("all", List.of(new Secret("old"), new Secret("new")), Set.of("a", "b"), 1),
                        new Caller("one", List.of(new Secret("t")), Set.of("b"), 1));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            routes: [{match: /a/**}, {match: GET /A/b}]                 | never matches
            routes: [{match: GET /*}, {match: "HEAD /{id}"}]            | never matches
            routes: [{match: POST /a, cache: on}]                       | only GET and HEAD are cached
            routes: [{match: GET /a, invalidates: t}]                   | only a write purges
            limits: [{rate: 5/s, per: "query:a"}]                       | pauses the whole upstream
            pause-on: {status: 429, for: 0, until-header: X}            | has no effect
            headroom: {capacity: 5/s}                                   | no route has 'cache'
            fair-per: caller                                            | names no 'callers'
            """)
    void warns(String lines, String warning) {
        assertThat(PolicyReader.parse(withUpstream(lines)).warnings())
                .singleElement()
                .asString()
                .startsWith("sluice.yaml:4: warning: ")
                .contains(warning);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "limits: [50/s, 1000/min]",
                "limits: [1000/min]\nlimits-without-redis: refuse",
                "limits: [50/s]\nroutes: [{match: /a, limits: [{rate: 9/h, per: 'query:a'}]}]\npause-on: {status: 429, per: 'query:a'}",
                "routes: [{match: /a}, {match: /a/**}, {match: GET /b}, {match: /b}, {match: /*}]"
            })
    void doesNotWarn(String lines) {
        assertThat(PolicyReader.parse(withUpstream(lines)).warnings()).isEmpty();
    }
}
