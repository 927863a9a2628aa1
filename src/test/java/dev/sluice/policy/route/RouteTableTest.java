package dev.sluice.policy.route;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.core.Digest;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.policy.parse.SamplePolicies;
import dev.sluice.policy.syntax.PathNormalizer;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RouteTableTest {
    private static final RouteTable TABLE = new RouteTable(SamplePolicies.upstream("""
            routes:
              - {name: pay, match: POST /v1/payments/**}
              - {name: issues, match: "GET /projects/{id}/issues"}
              - {name: korean, match: /결제}
              - {name: file, match: "/files/{name}"}
              - {name: vault, match: /files/vault/key}
              - {name: root, match: "put, PATCH /"}
              - {name: rest, match: GET /**}
            """));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/v1/payments", "/v1/payments/", "/v1/payments/a/b", "//v1///payments", "/V1/Payments",
                        "/v1/%70ayments",
                "/v1;a=b/payments;c", "/v1/;/payments", "/v1/payments%3Bx", "/v1\\payments", "/v1%2Fpayments",
                        "/v1%5cpayments%2f1"
            })
    void noSpellingEscapesARoute(String path) {
        assertThat(find("POST", path).route().name()).isEqualTo("pay");
        assertThat(PathNormalizer.canonical(path)).startsWith("/v1/payments");
    }

    @ParameterizedTest
    @CsvSource({
        "HEAD, /projects/1/issues, issues", "post, /v1/payments, pay", "GET, /v1/payments, rest",
        "POST, /v1/paymentsx, unmatched", "POST, /%EA%B2%B0%ec%a0%9c, korean", "PATCH, '', root",
        "GET, /projects/issues, rest", "GET, /files/..., file", "GET, /files/100%, file"
    })
    void theFirstMatchWins(String method, String path, String route) {
        assertThat(find(method, path).route().name()).isEqualTo(route);
    }

    @ParameterizedTest
    @CsvSource({"AbC, AbC", "group%2Fapp, group/app", "%ED%95%9C+a%20b, 한+a b", "7;v=1, 7", "a%3Bb, a;b", "%2541, %41"})
    void variablesAreDecodedOnce(String segment, String value) {
        assertThat(find("GET", "/projects/" + segment + "/issues").variables()).isEqualTo(Map.of("id", value));
    }

    @Test
    void bytesThatAreNotTextStayApart() {
        assertThat(Stream.of("%C7%D1", "%B1%DB", "%25C7%25D1", "%EF%BF%BD%25C7%25D1", "%EF%BF%BD%EF%BF%BD"))
                .map(segment ->
                        Digest.of(find("GET", "/files/" + segment).variables().get("name")))
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/a/../b",
                "/.",
                "/a/%2e%2E/b",
                "/a/.%2e",
                "/a/..;x/b",
                "/a\\..\\b",
                "/a%2F..%2Fb",
                "/a;x%2F..",
                "/a#b",
                "/files/vault%2Fkey"
            })
    void refusesAPathThatCouldBeAnotherRoutes(String path) {
        assertThatThrownBy(() -> find("GET", path))
                .isInstanceOfSatisfying(
                        Refusal.class, refusal -> assertThat(refusal.problem()).isEqualTo(Problem.BAD_REQUEST));
    }

    @Test
    void findsNothingWhereUnmatchedCallsAreRefused() {
        RouteTable table = new RouteTable(SamplePolicies.upstream("unmatched: refuse\nroutes: [{match: /a}]"));

        assertThat(table.find(HttpMethod.GET, "/b")).isNull();
    }

    @Test
    void agreesWithTryingEachRouteInTurn() {
        Random random = new Random(7);
        for (int round = 0; round < 200; round++) {
            List<String> patterns = Stream.generate(() -> path(random, "ab*") + (random.nextInt(4) == 0 ? "/**" : ""))
                    .filter(pattern -> !pattern.isEmpty())
                    .distinct()
                    .limit(8)
                    .toList();
            RouteTable table = new RouteTable(SamplePolicies.upstream(patterns.stream()
                    .map(pattern -> "\n  - match: " + pattern)
                    .collect(Collectors.joining("", "routes:", ""))));
            for (int call = 0; call < 20; call++) {
                String path = path(random, "abc");
                String expected = patterns.stream()
                        .filter(pattern ->
                                path.matches(pattern.replace("/**", "(/.){0,9}").replace("*", ".")))
                        .findFirst()
                        .orElse("unmatched");
                assertThat(table.find(HttpMethod.GET, path).route().name())
                        .as("%s in %s", path, patterns)
                        .isEqualTo(expected);
            }
        }
    }

    private static String path(Random random, String letters) {
        return random.ints(random.nextInt(4), 0, letters.length())
                .mapToObj(i -> "/" + letters.charAt(i))
                .collect(Collectors.joining());
    }

    private static RouteTable.Found find(String method, String path) {
        return TABLE.find(HttpMethod.valueOf(method), path);
    }
}
